"""Recurrent models, and others that loop."""

import torch
import torch.nn as nn
import torch.nn.functional as F
from torch.distributions import Categorical, Normal
from torch.nn.parameter import Parameter
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence


class WordModel(nn.Module):
    """Carries its state from one batch to the next."""

    def __init__(self, kind):
        super().__init__()
        self.encoder, self.decoder = nn.Embedding(11, 8), nn.Linear(8, 11)
        self.rnn = getattr(nn, kind)(8, 8, 2, dropout=0.0)
        self.decoder.weight = self.encoder.weight
        nn.init.uniform_(self.encoder.weight, -0.5, 0.5)
        for name, weight in self.rnn.named_parameters():
            if "weight_hh" in name:
                nn.init.orthogonal_(weight.data)
            elif "bias" in name:
                weight.data[8:16].fill_(1.0)
        zeros = next(self.parameters()).new_zeros(2, 3, 8)
        self.hidden = (
            (zeros, next(self.parameters()).data.new(2, 3, 8).zero_()) if kind == "LSTM" else zeros
        )

    def detached(self, h):
        return h.detach() if isinstance(h, torch.Tensor) else tuple(self.detached(v) for v in h)

    def forward(self, words):
        output, self.hidden = self.rnn(self.encoder(words), self.detached(self.hidden))
        return F.log_softmax(self.decoder(output).view(-1, 11), dim=1)


def word_model(kind):
    def case(rand, randint):
        following = randint(11, 15)
        return WordModel(kind), (randint(11, 5, 3),), lambda found: nn.NLLLoss()(found, following)

    return case


class Seq2Seq(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(11, 6, padding_idx=0)
        self.encoder = nn.GRU(6, 8, bidirectional=True, batch_first=True)
        self.decoder, self.cell = nn.GRU(14, 8), nn.LSTMCell(8, 8)
        self.energy, self.out = nn.Linear(16, 8), nn.Linear(8, 11)
        self.v = Parameter(torch.FloatTensor(8))
        self.v.data.uniform_(-1, 1)

    def forward(self, source, lengths, target):
        packed = pack_padded_sequence(self.embedding(source), lengths.cpu(), True, False)
        memory, hidden = self.encoder(packed)
        memory, _ = pad_packed_sequence(memory, batch_first=True)
        memory = memory[:, :, :8] + memory[:, :, 8:]
        hidden = torch.tanh(hidden[-2, :, :] + hidden[-1, :, :]).unsqueeze(0)
        hidden_rows = torch.arange(memory.size(1)).expand(len(lengths), -1) >= lengths.unsqueeze(1)
        outputs, word, state = torch.zeros(target.shape[1], len(source), 11), target[:, 0], None
        for t in range(1, target.shape[1]):
            query = hidden.repeat(memory.size(1), 1, 1).transpose(0, 1)
            scores = torch.sum(self.v * self.energy(torch.cat((query, memory), 2)).tanh(), dim=2)
            scores.data.masked_fill_(hidden_rows, -float("inf"))
            context = torch.bmm(F.softmax(scores, dim=1).unsqueeze(1), memory).permute(1, 0, 2)
            output, hidden = self.decoder(
                torch.cat([self.embedding(word)[None], context], 2), hidden
            )
            state = self.cell(output.squeeze(0), state)
            outputs[t] = self.out(state[0])
            word = target[:, t] if t % 2 else outputs[t].max(1)[1]
        return outputs


def seq2seq(rand, randint):
    target = randint(11, 3, 5)

    def loss(outputs):
        chances = torch.gather(outputs[1:].softmax(2), 2, target.t()[1:].unsqueeze(2)).squeeze(2)
        return -torch.log(chances).masked_select(target.t()[1:].ne(0)).mean()

    return Seq2Seq(), (randint(11, 3, 6), torch.LongTensor([4, 6, 2]), target), loss


class Tagger(nn.Module):
    """Convolutions and an LSTM under a conditional random field."""

    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(11, 6)
        self.convs = nn.ModuleList([nn.Conv2d(1, 2, (size, 6)) for size in (2, 3)])
        self.lstm = nn.LSTM(input_size=6, hidden_size=2, bidirectional=True, batch_first=True)
        self.transitions = nn.Parameter(torch.randn(4, 4))
        self.transitions.data[0, :] = -20

    def forward(self, words, tags):
        x = self.embed(words)
        grams = [F.relu(conv(x.unsqueeze(1))).squeeze(3) for conv in self.convs]
        summary = torch.cat([F.max_pool1d(g, g.size(2)).squeeze(2) for g in grams], 1)
        emissions = self.lstm(x)[0] + summary[:, None]
        rows = torch.arange(len(words))
        every, gold = emissions[:, 0], emissions[rows, 0, tags[:, 0]]
        for t in range(1, words.size(1)):
            every = torch.logsumexp(every.unsqueeze(2) + self.transitions, dim=1) + emissions[:, t]
            gold += self.transitions[tags[:, t - 1], tags[:, t]] + emissions[rows, t, tags[:, t]]
        return every.logsumexp(1) - gold


def tagger(rand, randint):
    return Tagger(), (randint(11, 3, 5), randint(3, 3, 5) + 1), torch.mean


class GraphPolicy(nn.Module):
    """Attention over a graph, then an actor and a critic."""

    def __init__(self):
        super().__init__()
        self.W = Parameter(torch.Tensor(5, 6))
        self.a = nn.Parameter(torch.empty(size=(12, 1)))
        for weight in (self.W, self.a):
            nn.init.xavier_uniform_(weight.data, gain=1.414)
        self.heads = [nn.Linear(6, size) for size in (3, 2, 1)]
        for i, head in enumerate(self.heads):
            self.add_module(f"head_{i}", head)
        self.log_std = nn.Parameter(torch.zeros(1, 2))

    def forward(self, x, adjacent, choice, push):
        h = torch.mm(x, self.W)
        e = F.leaky_relu(h @ self.a[:6, :] + (h @ self.a[6:, :]).T, 0.2)
        h = F.elu(torch.where(adjacent > 0, e, -9e15 * torch.ones_like(e)).softmax(1) @ h)
        logits, mean, value = (head(F.normalize(h, dim=-1)) for head in self.heads)
        choices, pushes = (
            Categorical(logits=logits),
            Normal(mean, self.log_std.expand_as(mean).exp()),
        )
        return choices.log_prob(choice) + pushes.log_prob(push).sum(1), choices.entropy(), value


def policy(rand, randint):
    returns = rand(7)

    def loss(output):
        log_prob, entropy, value = output
        advantage, ratio = (returns - returns.mean()) / returns.std(), (log_prob + 3).exp()
        gain = torch.min(ratio * advantage, torch.clamp(ratio, 0.8, 1.2) * advantage).mean()
        return F.smooth_l1_loss(value.squeeze(-1), returns) - gain - 0.01 * entropy.mean()

    return GraphPolicy(), (rand(7, 5), randint(2, 7, 7), randint(3, 7), rand(7, 2)), loss


CASES = {
    **{kind: word_model(kind) for kind in ("LSTM", "GRU", "RNN")},
    **{"seq2seq": seq2seq, "tagger": tagger, "policy": policy},
}
