"""Run what export_classifier.py wrote. This needs only Paddle."""

import argparse

import paddle
from paddle import inference

parser = argparse.ArgumentParser(description="Tell the direction of two lines.")
parser.add_argument("path", help="the exported files, without .json and .pdiparams")
path = parser.parse_args().path

config = inference.Config(f"{path}.json", f"{path}.pdiparams")
config.enable_onednn()
config.disable_glog_info()
predictor = inference.create_predictor(config)

pictures = paddle.zeros([2, 1, 16, 20])  # of another size than those that it was trained on
pictures[0, 0, 8, :] = pictures[1, 0, :, 10] = 1
(scores,) = predictor.run([pictures])
for best in scores.argmax(1).tolist():
    print(["across", "down", "falling", "rising"][best])
