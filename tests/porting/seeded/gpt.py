"""A small language model with dropout, on shuffled batches, that samples a text at the end."""

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader

WORDS, LENGTH, WIDTH, HEADS = 20, 12, 16, 2


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.dropout = nn.LayerNorm(WIDTH), nn.Dropout(0.1)
        self.split, self.join = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 32), nn.GELU(), nn.Linear(32, WIDTH), nn.Dropout()
        )

    def forward(self, x):
        q, k, v = self.split(self.norm(x)).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        mixed = F.scaled_dot_product_attention(
            q, k, v, dropout_p=0.1 * self.training, is_causal=True
        )
        x = x + self.dropout(self.join(mixed.transpose(1, 2).flatten(2)))
        return x + self.mlp(x)


class GPT(nn.Module):
    def __init__(self):
        super().__init__()
        self.words = nn.Embedding(WORDS, WIDTH)
        self.positions = nn.Parameter(nn.init.trunc_normal_(torch.empty(LENGTH, WIDTH), std=0.5))
        self.body = nn.Sequential(nn.Dropout(0.1), Block(), Block(), nn.Linear(WIDTH, WORDS))

    def forward(self, text):
        return self.body(self.words(text) + self.positions[: text.size(1)])


torch.manual_seed(0)
texts = (torch.randint(WORDS, (80, 1)) + torch.randint(1, 3, (80, LENGTH + 1)).cumsum(1)) % WORDS
model, loader = GPT(), DataLoader(texts, batch_size=8, shuffle=True)
optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
for _ in range(5):
    for batch in loader:
        loss = F.cross_entropy(model(batch[:, :-1]).flatten(0, 1), batch[:, 1:].flatten())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        print(f"loss {loss.item():.6f}")

text = texts[:2, :1]
with torch.no_grad():
    for _ in range(LENGTH):
        text = torch.cat([text, model.eval()(text)[:, -1].softmax(-1).multinomial(1)], 1)
print(text.tolist())
