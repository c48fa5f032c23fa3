"""peft."""

import peft
import torch
import transformers

_METHODS = {
    "lora": lambda: peft.LoraConfig(task_type="CAUSAL_LM", r=2, lora_dropout=0.1),
    "dora": lambda: peft.LoraConfig(task_type="CAUSAL_LM", r=2, use_dora=True),
    "ia3": lambda: peft.IA3Config(task_type="CAUSAL_LM"),
    "prefix": lambda: peft.PrefixTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=3),
}
_IDS = [[1, 5, 9, 3, 7], [2, 8, 4, 4, 6]]


def _base():
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 24, "num_attention_heads": 2}
    config = transformers.LlamaConfig(vocab_size=20, num_hidden_layers=1, **sizes)
    return transformers.LlamaForCausalLM(config)


def tuned(method, folder):
    model, ids = peft.get_peft_model(_base(), _METHODS[method]()), torch.tensor(_IDS)
    optimizer, losses = torch.optim.SGD(model.parameters(), 0.5), []
    for _ in range(3):
        losses.append(model(input_ids=ids, labels=ids).loss)
        losses[-1].backward()
        optimizer.step()
        optimizer.zero_grad()
    model.save_pretrained(folder)
    return losses, model.get_nb_trainable_parameters(), peft.get_peft_model_state_dict(model)


def reloaded(folder):
    model, ids = peft.PeftModel.from_pretrained(_base(), folder).eval(), torch.tensor(_IDS)
    results = [model(input_ids=ids).logits, model.generate(input_ids=ids, max_new_tokens=3)]
    if not model.active_peft_config.is_prompt_learning:
        results.append(model.merge_and_unload()(ids).logits)
    return results
