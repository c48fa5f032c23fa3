"""Transformers for text and images."""

import copy
import math
from dataclasses import dataclass
from typing import Final

import torch
import torch.nn as nn
from torch.nn import functional as F


@dataclass
class Config:
    vocabulary: int = 11
    context: int = 8
    width: int = 16
    heads: int = 4
    fused: bool = False


class CausalBlock(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.config = config
        self.ln_1, self.ln_2 = nn.LayerNorm(config.width), nn.LayerNorm(config.width, bias=False)
        self.c_attn = nn.Linear(config.width, 3 * config.width)
        self.weight = nn.Parameter(torch.empty(config.width, config.width).normal_(std=0.2))
        self.offset = nn.Parameter(torch.zeros(config.width))
        self.mlp = nn.ModuleDict({"up": nn.Linear(config.width, 32), "c_proj": nn.Linear(32, 16)})
        size = config.context
        self.register_buffer("bias", torch.tril(torch.ones(size, size)).view(1, 1, size, size))

    def attend(self, x):
        B, T, C = x.size()
        q, k, v = (
            part.view(B, T, self.config.heads, -1).transpose(1, 2)
            for part in self.c_attn(x).split(C, dim=2)
        )
        if self.config.fused and hasattr(F, "scaled_dot_product_attention"):
            y = F.scaled_dot_product_attention(q, k, v, attn_mask=None, dropout_p=0, is_causal=True)
        else:
            att = (q @ k.transpose(-2, -1)) * (1.0 / math.sqrt(k.size(-1)))
            att.masked_fill_(self.bias[:, :, :T, :T] == 0, float("-inf"))
            y = F.softmax(att, dim=-1) @ v
        y = y.transpose(1, 2).contiguous().view(-1, C)
        return torch.addmm(self.offset, y, self.weight).view(x.size()[:-1] + (C,))  # noqa: RUF005

    def forward(self, x):
        x = x + self.attend(self.ln_1(x))
        h = self.mlp.up(self.ln_2(x))
        h = (
            0.5
            * h
            * (1.0 + torch.tanh(math.sqrt(2 / math.pi) * (h + 0.044715 * torch.pow(h, 3.0))))
        )
        return x + self.mlp["c_proj"](h)


class GPT(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.wte = nn.Embedding(config.vocabulary, config.width)
        self.wpe = nn.Embedding(config.context, config.width)
        self.drop = nn.Dropout(0.0)
        self.blocks = nn.Sequential(*[CausalBlock(config) for _ in range(2)])
        self.lm_head = nn.Linear(config.width, config.vocabulary, bias=False)
        self.wte.weight = self.lm_head.weight
        for name, p in self.named_parameters():
            if name.endswith("c_proj.weight"):
                torch.nn.init.normal_(p, mean=0.0, std=0.02)

    def logits(self, idx):
        positions = torch.arange(0, idx.size(1), dtype=torch.long, device=idx.device)
        return self.lm_head(self.blocks(self.drop(self.wte(idx) + self.wpe(positions))))

    @torch.no_grad()
    def generate(self, idx):
        for _ in range(2):
            logits = self.logits(idx[:, -4:])[:, [-1], :][:, -1, :] / 0.8
            best, _ = torch.topk(logits, min(1, logits.size(-1)))
            logits[logits < best[:, [-1]]] = -float("Inf")
            idx = torch.cat(
                (idx, torch.multinomial(F.softmax(logits, dim=-1), num_samples=1)), dim=1
            )
        return idx

    def forward(self, idx):
        return self.logits(idx), None if self.training else self.generate(idx)


class RMSNorm(torch.nn.Module):
    def __init__(self, width: int):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))

    def forward(self, x):
        wide = x.float()
        return (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-5)).type_as(
            x
        ) * self.weight


class Llama(nn.Module):
    """Queries are rotated as complex numbers, and keys in the two real spellings."""

    def __init__(self, config):
        super().__init__()
        self.embed = nn.Embedding(config.vocabulary, 16, padding_idx=0)
        self.norm, self.last_norm = RMSNorm(16), nn.RMSNorm(16, eps=1e-6)
        self.wq, self.wk, self.wv = (nn.Linear(16, size, bias=False) for size in (16, 8, 8))
        self.gate, self.output = nn.Linear(16, 32), nn.Linear(16, config.vocabulary)
        rates = 1.0 / (10000 ** (torch.arange(0, 4, 2)[:2].float() / 4))
        angles = torch.outer(torch.arange(config.context), rates).float()
        self.turns = torch.polar(torch.ones_like(angles), angles)
        self.register_buffer("cos", angles.cos(), persistent=False)
        self.register_buffer("sin", angles.sin(), persistent=False)
        self.cache = torch.zeros((4, config.context, 2, 4))

    def rotate(self, k):
        cos, sin = (t[None, : k.shape[1], None] for t in (self.cos, self.sin))
        real, imaginary = k.reshape(*k.shape[:-1], -1, 2).unbind(-1)
        k = torch.stack([real * cos - imaginary * sin, real * sin + imaginary * cos], -1).flatten(3)
        turned = torch.cat((-k[..., 2:], k[..., :2]), dim=-1)
        return k * cos.repeat(1, 1, 1, 2) + turned * sin.repeat_interleave(2, dim=-1)

    def forward(self, tokens):
        batch, length = tokens.shape
        h = self.embed(tokens)
        q, k, v = (w(self.norm(h)).view(batch, length, -1, 4) for w in (self.wq, self.wk, self.wv))
        q = torch.view_as_complex(q.float().reshape(*q.shape[:-1], -1, 2))
        q = torch.view_as_real(q * self.turns[:length].view(1, length, 1, 2)).flatten(3)
        self.cache = self.cache.detach().to(q)
        self.cache[:batch, :length] = self.rotate(k)
        k = torch.repeat_interleave(self.cache[:batch, :length].clone(), repeats=2, dim=2)
        v = v[:, :, :, None, :].expand(batch, length, 2, 2, 4).reshape(batch, length, 4, 4)
        mask = torch.triu(torch.full((length, length), torch.finfo(h.dtype).min), diagonal=1)
        scores = torch.matmul(q.transpose(1, 2), k.permute(0, 2, 3, 1)) / 2 + mask
        scores = F.softmax(scores, dim=-1, dtype=torch.float32).to(q.dtype)
        h = h + (scores @ v.transpose(1, 2)).transpose(1, 2).reshape(batch, length, -1)
        a, b = self.gate(h).chunk(2, dim=-1)
        return self.output(self.last_norm(h + F.silu(a) * b)).float(), None


class Experts(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.embed, self.router = nn.Embedding(config.vocabulary, 8), nn.Linear(8, 3)
        expert = nn.Linear(8, config.vocabulary)
        self.experts = nn.ModuleList([copy.deepcopy(expert) for _ in range(3)])

    def forward(self, tokens):
        x = self.embed(tokens).flatten(0, 1)
        shares, chosen = self.router(x).softmax(-1).topk(2, dim=-1)
        shares = shares / shares.sum(dim=-1, keepdim=True)
        added, assigned = x.new_zeros(len(x), 11), x.new_zeros(len(x), 11)
        for number, expert in enumerate(self.experts):
            rows, rank = torch.where(chosen == number)
            added.index_add_(0, rows, expert(x[rows]) * shares[rows, rank, None])
            assigned[rows] += shares[rows, rank].unsqueeze(-1) * expert(x[rows]).tanh()
        return (added + assigned).view(*tokens.shape, -1), None


def language_model(cls, **settings):
    def case(rand, randint):
        targets = randint(12, 3, 6) - 1

        def loss(output):
            logits = output[0]
            return F.cross_entropy(
                logits.view(-1, logits.size(-1)), targets.view(-1), ignore_index=-1
            )

        return cls(Config(**settings)), (randint(11, 3, 6),), loss

    return case


class Translator(nn.Module):
    def __init__(self, batch_first):
        super().__init__()
        self.embedding = nn.Embedding(11, 8)
        table = torch.zeros(20, 8)
        position = torch.arange(0, 20, dtype=torch.float).unsqueeze(1)
        rates = torch.exp(torch.arange(0, 8, 2).float() * (-math.log(10000.0) / 8))
        table[:, 0::2] = torch.sin(position * rates)
        table[:, 1::2] = torch.cos(position * rates)
        self.register_buffer("pe", table.unsqueeze(0).transpose(0, 1))
        self.transformer = nn.Transformer(8, 2, 2, 2, 16, dropout=0.0, batch_first=batch_first)
        self.generator = nn.Linear(8, 11)

    def embed(self, tokens):
        x = self.embedding(tokens.t()) * math.sqrt(8)
        x = x + self.pe[: x.size(0), :]
        return x.transpose(0, 1) if self.transformer.batch_first else x

    def forward(self, source, target):
        mask = (torch.triu(torch.ones(target.size(1), target.size(1))) == 1).transpose(0, 1)
        mask = mask.float().masked_fill(mask == 0, float("-inf")).masked_fill(mask == 1, 0.0)
        padding = source == 0
        masks = {"src_key_padding_mask": padding, "memory_key_padding_mask": padding}
        output = self.transformer(self.embed(source), self.embed(target), tgt_mask=mask, **masks)
        return F.log_softmax(self.generator(output), dim=-1)


def translator(batch_first):
    def case(rand, randint):
        source, truth = randint(10, 3, 6) + 1, randint(11, 15)
        source[1, 4:] = 0

        def loss(output):
            output = output.contiguous().view(-1, 11)
            smooth = output.data.clone().fill_(0.01).scatter_(1, truth.data.unsqueeze(1), 0.9)
            smooth[:, 0] = 0
            smooth.index_fill_(0, torch.nonzero(truth == 0).view(-1), 0.0)
            return nn.KLDivLoss(reduction="batchmean")(output, smooth)

        return Translator(batch_first), (source, randint(11, 3, 5)), loss

    return case


class WindowViT(nn.Module):
    """Shifted windows with relative positions, then global attention with a class token."""

    window: Final[int]
    scale: torch.jit.Final[float]

    def __init__(self):
        super().__init__()
        self.window, self.scale = 2, 4**-0.5
        self.patches = nn.Conv2d(3, 8, kernel_size=4, stride=4)
        self.qkv = nn.Linear(8, 24)
        self.table = nn.Parameter(torch.zeros(9, 2))
        nn.init.trunc_normal_(self.table, std=0.2)
        grid = torch.stack(torch.meshgrid([torch.arange(2), torch.arange(2)], indexing="ij"))
        grid = torch.flatten(grid, 1)
        relative = (grid[:, :, None] - grid[:, None, :]).permute(1, 2, 0).contiguous()
        relative[:, :, 0] += 1
        relative[:, :, 1] += 1
        relative[:, :, 0] *= 3
        self.register_buffer("index", relative.sum(-1), persistent=False)
        regions = torch.zeros((1, 4, 4, 1))
        for number, (h, w) in enumerate([(slice(0, -1), slice(-1, None)), (slice(-1, None),) * 2]):
            regions[:, h, w, :] = number + 1
        regions = self.windows(regions).squeeze(-1)
        apart = regions.unsqueeze(1) - regions.unsqueeze(2)
        self.register_buffer("mask", apart.masked_fill(apart != 0, -100.0), persistent=False)
        self.token = nn.Parameter(torch.zeros(1, 1, 8))
        self.position = nn.Parameter(torch.randn(1, 17, 8) * 0.02)
        self.attention = nn.MultiheadAttention(8, 2, batch_first=True)
        self.head = nn.Sequential(nn.LayerNorm(8), nn.Identity(), nn.Linear(8, 5))

    def windows(self, x):
        B, H, W, C = x.shape
        x = x.view(B, H // self.window, self.window, W // self.window, self.window, C)
        return x.permute(0, 1, 3, 2, 4, 5).contiguous().view(-1, self.window**2, C)

    def forward(self, images):
        torch._assert(images.shape[-2:] == (16, 16), "the images have another size")
        x = self.patches(images).flatten(2).transpose(1, 2).view(-1, 4, 4, 8)
        x = self.windows(torch.roll(x, shifts=(-1, -1), dims=(1, 2)))
        qkv = self.qkv(x).reshape(len(x), 4, 3, 2, 4).permute(2, 0, 3, 1, 4)
        scores = (qkv[0] * self.scale) @ qkv[1].transpose(-2, -1)
        scores = scores + self.table[self.index.view(-1)].view(4, 4, -1).permute(2, 0, 1).unsqueeze(
            0
        )
        scores = scores.view(-1, 4, 2, 4, 4) + self.mask.unsqueeze(1).unsqueeze(0)
        x = (scores.view(-1, 2, 4, 4).softmax(dim=-1) @ qkv[2]).transpose(1, 2).reshape(-1, 16, 8)
        x = torch.cat((self.token.expand(x.shape[0], -1, -1), x), dim=1)
        x += self.position[:, : x.size(1)]
        x = x + self.attention(x, x, x, need_weights=False)[0]
        return self.head(x[:, 0])


def vision(rand, randint):
    soft = rand(3, 5).softmax(1)
    return WindowViT(), (rand(3, 3, 16, 16),), lambda logits: F.cross_entropy(logits, soft)


CASES = {
    "gpt": language_model(GPT),
    "fused gpt": language_model(GPT, fused=True),
    "llama": language_model(Llama),
    "experts": language_model(Experts),
    "translator": translator(batch_first=False),
    "batch-first translator": translator(batch_first=True),
    "vision": vision,
}
