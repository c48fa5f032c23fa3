"""What users do with a saved model of transformers. `source` is a folder, or a name on the hub."""

import zlib
from pathlib import Path

import torch
import transformers

from libraries.jobs import text_models
from libraries.jobs.deploying import deployed

_TEXTS = ["translate English to German: The house is small.", "The capital of France is"]
_COMPARED = 3000  # of the logits for each word


def _loaded(source, **options):
    kind = transformers.AutoConfig.from_pretrained(source).model_type
    cls = getattr(transformers, text_models.CLASSES[kind])
    return cls.from_pretrained(source, **{"dtype": torch.float32, **options})


def _batch(model, source):
    """Two sequences. One is padded, on the left if the model is to continue it."""
    side = "left" if model.can_generate() and not model.config.is_encoder_decoder else "right"
    if not Path(source).is_dir():
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, padding_side=side)
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        return dict(tokenizer(_TEXTS, padding=True, return_tensors="pt"))
    inputs = text_models.example_inputs(model)
    return {
        name: inputs[name].flip(1) if side == "left" else inputs[name]
        for name in ("input_ids", "attention_mask")
    }


def _labelled(batch):
    return {**batch, "labels": batch["input_ids"].masked_fill(batch["attention_mask"] == 0, -100)}


def save_tiny(kind, folder):
    model = text_models.tiny_model(kind)
    if model.config.is_encoder_decoder:
        model.config.decoder_start_token_id = model.generation_config.decoder_start_token_id = 0
    model.save_pretrained(folder)


def predict(source, **options):
    model = _loaded(source, **options)
    batch = _labelled(_batch(model, source))
    with torch.inference_mode():
        logits = model(**batch).logits[batch["attention_mask"].bool()]
    return logits[:, :_COMPARED], logits.logsumexp(-1)


def exported_predictions(source, path):
    model = _loaded(source)
    sizes = (2, 12), (1, 5), (3, 33), (4, 20)
    example, *calls = (text_models.example_inputs(model, *size) for size in sizes)
    run = deployed(model, example, {0: "batch", 1: "length"}, lambda y: y.logits, path)
    return [([*call.values()], run(call)) for call in calls]


def generate(source):
    model = _loaded(source)
    batch = {**_batch(model, source), "max_new_tokens": 8, "pad_token_id": 0}
    beams = model.generate(**batch, num_beams=3, return_dict_in_generate=True, output_scores=True)
    return {
        "greedy": model.generate(**batch),
        "beams": (beams.sequences, beams.sequences_scores),
        "sampled": model.generate(**batch, do_sample=True, top_p=0.9, repetition_penalty=1.2),
        "static cache": model.generate(**batch, cache_implementation="static"),
    }


def train(source, **options):
    """The loss and the norm of the gradient at each step, with dropout."""
    model = _loaded(source, **options).train()
    batch, optimizer = _labelled(_batch(model, source)), torch.optim.AdamW(model.parameters(), 2e-5)
    history = []
    for _ in range(3):
        loss = model(**batch).loss
        loss.backward()
        history.append((loss, torch.nn.utils.clip_grad_norm_(model.parameters(), 1)))
        optimizer.step()
        optimizer.zero_grad()
    return history


def run_trainer(source, folder, resume_from=None):
    """Four steps, with a checkpoint after every two. Gives the last step's log, and predictions."""
    model = _loaded(source)
    rows = [{"input_ids": words, "labels": words} for words in torch.randint(8, 90, (12, 10))]
    arguments = transformers.TrainingArguments(
        str(folder),
        max_steps=4,
        save_steps=2,
        logging_steps=1,
        per_device_train_batch_size=2,
        gradient_accumulation_steps=2,
        warmup_steps=1,
        weight_decay=0.1,
        report_to="none",
        disable_tqdm=True,
    )
    trainer = transformers.Trainer(model, arguments, train_dataset=rows)
    trainer.train(resume_from_checkpoint=resume_from and str(resume_from))
    last = trainer.state.log_history[-2]
    prediction = trainer.predict(rows[:2])
    return {
        "log": {name: last[name] for name in ("step", "loss", "grad_norm", "learning_rate")},
        "loss": prediction.metrics["test_loss"],
    }


def resave(source, folder, **options):
    _loaded(source, **options).save_pretrained(folder)


def weight_digests(source, **options):
    """Exact, and small enough to send."""
    return {
        name: (str(value.dtype), list(value.shape), zlib.crc32(value.float().numpy().tobytes()))
        for name, value in _loaded(source, **options).state_dict().items()
    }


def pipeline_text(source):
    pipeline = transformers.pipeline("text-generation", source)
    return pipeline(_TEXTS[1], max_new_tokens=6, do_sample=False)


def train_on(device, kind):
    """Without dropout, as an accelerator draws other numbers."""
    model = text_models.tiny_model(kind).to(device)
    batch = {name: x.to(device) for name, x in _labelled(text_models.example_inputs(model)).items()}
    optimizer, losses = torch.optim.AdamW(model.parameters(), 1e-3, eps=1e-4), []
    for _ in range(3):
        losses.append(model(**batch).loss)
        losses[-1].backward()
        optimizer.step()
        optimizer.zero_grad()
    assert losses[-1].device == torch.device(device)
    words = model.generate(batch["input_ids"][:1], max_new_tokens=3, pad_token_id=0)
    return [loss.item() for loss in losses], words.tolist()
