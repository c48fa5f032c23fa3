"""Continue a text with a model from Hugging Face. This is plain transformers code:

tensorcompat run examples/generate_text.py "The capital of France is"
"""

import argparse

from transformers import pipeline

parser = argparse.ArgumentParser(description="Continue a text.")
parser.add_argument("prompt")
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="or a folder")
arguments = parser.parse_args()

generate = pipeline("text-generation", arguments.model, dtype="float32")
print(generate(arguments.prompt, max_new_tokens=20, do_sample=False)[0]["generated_text"])
