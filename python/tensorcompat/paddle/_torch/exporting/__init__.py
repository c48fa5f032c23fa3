"""`tensorcompat.paddle.export`: from a ported model to the files of Paddle Inference."""
