"""diffusers."""

import diffusers
import torch

_SIZES = {"block_out_channels": (8, 8), "norm_num_groups": 2, "layers_per_block": 1}


def trained(folder):
    unet = diffusers.UNet2DModel(
        8,
        down_block_types=("DownBlock2D", "AttnDownBlock2D"),
        up_block_types=("AttnUpBlock2D", "UpBlock2D"),
        **_SIZES,
    )
    scheduler, optimizer = diffusers.DDPMScheduler(), torch.optim.SGD(unet.parameters(), 0.05)
    losses = []
    for _ in range(2):
        noise, steps = torch.randn(2, 3, 8, 8), torch.randint(1000, (2,))
        noisy = scheduler.add_noise(torch.rand(2, 3, 8, 8), noise, steps)
        losses.append(torch.nn.functional.mse_loss(unet(noisy, steps).sample, noise))
        losses[-1].backward()
        optimizer.step()
        optimizer.zero_grad()
    diffusers.DDPMPipeline(unet, scheduler).save_pretrained(folder)
    return losses


def sampled(folder):
    pipeline = diffusers.DiffusionPipeline.from_pretrained(folder)
    generator = torch.Generator().manual_seed(3)
    return pipeline(generator=generator, num_inference_steps=3, output_type="np").images


def from_a_prompt(scheduler):
    unet = diffusers.UNet2DConditionModel(
        4,
        down_block_types=("CrossAttnDownBlock2D", "DownBlock2D"),
        up_block_types=("UpBlock2D", "CrossAttnUpBlock2D"),
        cross_attention_dim=8,
        attention_head_dim=2,
        **_SIZES,
    )
    vae = diffusers.AutoencoderKL(
        down_block_types=("DownEncoderBlock2D",) * 2,
        up_block_types=("UpDecoderBlock2D",) * 2,
        **_SIZES,
    )
    scheduler = getattr(diffusers, scheduler)(steps_offset=1)
    pipeline = diffusers.StableDiffusionPipeline(
        vae, None, None, unet, scheduler, None, None, requires_safety_checker=False
    )
    prompt, negative = torch.randn(2, 1, 5, 8)
    return pipeline(
        prompt_embeds=prompt,
        negative_prompt_embeds=negative,
        num_inference_steps=4,
        guidance_scale=2,
        output_type="pt",
    ).images
