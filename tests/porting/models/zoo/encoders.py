"""The usual layouts of a vision transformer, a masked language model and a text classifier."""

import math

import torch
import torch.nn as nn
import torch.nn.functional as F


class Attention(nn.Module):
    def __init__(self, width, heads, dropout):
        super().__init__()
        self.heads, self.drop = heads, nn.Dropout(dropout)
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)

    def forward(self, x, bias=0):
        B, N, C = x.shape
        qkv = self.qkv(x).reshape(B, N, 3, self.heads, C // self.heads).permute(2, 0, 3, 1, 4)
        q, k, v = qkv.unbind(0)
        scores = torch.matmul(q, k.transpose(-1, -2)) / math.sqrt(q.size(-1)) + bias
        return self.out((self.drop(scores.softmax(dim=-1)) @ v).transpose(1, 2).reshape(B, N, C))


class ViT(nn.Module):
    def __init__(self, dropout=0.1):
        super().__init__()
        self.patches = nn.Conv2d(3, 8, 4, stride=4)
        self.token = nn.Parameter(torch.zeros(1, 1, 8))
        self.position = nn.Parameter(nn.init.trunc_normal_(torch.empty(1, 17, 8), std=0.02))
        self.norm, self.attention = nn.LayerNorm(8), Attention(8, 2, dropout)
        self.block = nn.TransformerEncoderLayer(
            8, 2, 16, dropout, "gelu", batch_first=True, norm_first=True
        )
        self.head = nn.Linear(8, 5)

    def forward(self, images):
        x = self.patches(images).flatten(2).transpose(1, 2)
        x = torch.cat([self.token.expand(x.shape[0], -1, -1), x], dim=1) + self.position
        return self.head(self.block(x + self.attention(self.norm(x)))[:, 0])


class Bert(nn.Module):
    def __init__(self, dropout=0.1):
        super().__init__()
        self.words, self.positions = nn.Embedding(11, 8, padding_idx=0), nn.Embedding(16, 8)
        self.segments, self.norm = nn.Embedding(2, 8), nn.LayerNorm(8, eps=1e-12)
        self.register_buffer("position_ids", torch.arange(16).expand(1, -1), persistent=False)
        self.attention = Attention(8, 2, dropout)
        self.pooler, self.decoder = nn.Linear(8, 8), nn.Linear(8, 11)

    def forward(self, ids, mask):
        x = self.words(ids) + self.segments(torch.zeros_like(ids))
        x += self.positions(self.position_ids[:, : ids.size(1)])
        bias = (1.0 - mask[:, None, None, :].to(x.dtype)) * torch.finfo(x.dtype).min
        x = self.norm(x + self.attention(self.norm(x), bias))
        return self.decoder(F.gelu(x)), torch.tanh(self.pooler(x[:, 0]))


class Classifier(nn.Module):
    def __init__(self, dropout=0.1):
        super().__init__()
        self.embed = nn.Embedding(11, 6)
        self.lstm = nn.LSTM(6, 4, 2, batch_first=True, dropout=dropout, bidirectional=True)
        self.head = nn.Linear(16, 3)

    def forward(self, words):
        output, (hidden, _) = self.lstm(self.embed(words))
        return self.head(torch.cat((hidden[-2], hidden[-1], output[:, -1, :]), dim=1))


def vit(rand, randint):
    classes = randint(5, 3)
    return ViT(0.0), (rand(3, 3, 16, 16),), lambda logits: F.cross_entropy(logits, classes)


def bert(rand, randint):
    ids = randint(11, 3, 6)

    def loss(output):
        return F.cross_entropy(output[0].transpose(1, 2), ids) + output[1].mean()

    return Bert(0.0), (ids, ids != 0), loss


def classifier(rand, randint):
    classes = randint(3, 3)
    return Classifier(0.0), (randint(11, 3, 6),), lambda logits: F.cross_entropy(logits, classes)


CASES = {"vit": vit, "bert": bert, "classifier": classifier}
