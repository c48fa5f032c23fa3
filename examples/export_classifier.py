"""From a PyTorch checkpoint to the two files of Paddle Inference:

python examples/train_classifier.py --save trained.pt
tensorcompat run examples/export_classifier.py trained.pt out/lines
python examples/predict_with_paddle.py out/lines
"""

import argparse

import torch
from tensorcompat.paddle import export
from train_classifier import SIDE, Classifier

parser = argparse.ArgumentParser(description="Export the classifier of lines.")
parser.add_argument("checkpoint", help="what train_classifier.py --save wrote")
parser.add_argument("path", help="the files to write, without .json and .pdiparams")
arguments = parser.parse_args()

model = Classifier().eval()
model.load_state_dict(torch.load(arguments.checkpoint)["model"])
example, free = torch.randn(2, 1, SIDE, SIDE), {0: "batch", 2: "height", 3: "width"}
print(export(model, (example,), arguments.path, dynamic_shapes=(free,)))
