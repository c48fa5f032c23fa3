import pytest
from oracle.snippets import both_refuse, snippet_test

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


test_spellings = snippet_test("""
    F.mse_loss(x, y, False), F.l1_loss(x, y, None, False), F.smooth_l1_loss(x, y, reduce=True, beta=0)
    F.mse_loss(x, y, weight=p), F.l1_loss(x, y, weight=p), F.huber_loss(x, y, weight=p, delta=0.5)
    F.mse_loss(x, v), F.l1_loss(d, x), F.mse_loss(x, i), F.kl_div(x, p, None, None, "sum")
    F.kl_div(x, p, reduction="batchmean"), F._Reduction.get_enum("sum")
    F.cross_entropy(x, j[:, 0] * 0, ignore_index=0), F.nll_loss(x, j[:, 0] * 0, None, False, 0)
    F.cross_entropy(x[:0], j[:0, 0]), F.cross_entropy(v, j[0, 0], label_smoothing=0.2)
    F.cross_entropy(x * 200, j[:, 0]), F.binary_cross_entropy(b.float(), (~b).float())
    F.binary_cross_entropy_with_logits(x * 200, p, pos_weight=v.abs())
    F.normalize(x, out=y), F.normalize(x * 0), F.normalize(t, 1, (1, 2))
    torch.cosine_similarity(x, v), F.cosine_similarity(x * 0, y), torch.pairwise_distance(x, y, 1)
    nn.CosineSimilarity(dim=0)(x, y), nn.PairwiseDistance(p=1, keepdim=True)(x1=x, x2=y)
    nn.NLLLoss2d(v.abs(), False)(x, j[:, 0]), nn.MSELoss(reduce=False).reduction
    nn.BCEWithLogitsLoss(pos_weight=v).state_dict(), nn.CrossEntropyLoss(v).double().weight
    nn.TripletMarginLoss(swap=True, size_average=False)(anchor=x, positive=y, negative=p)
    nn.TripletMarginWithDistanceLoss(distance_function=nn.CosineSimilarity())(x, y, p)
    nn.MarginRankingLoss(0.5)(input1=x, input2=y, target=i.sign()), nn.L1Loss()(input=x, target=y)
    m = nn.NLLLoss(nn.Parameter(v)); list(m.parameters()), list(m.state_dict())
    nn.modules.loss._Loss(False).reduction, nn.modules.loss._WeightedLoss(v).state_dict()
""")

test_bad_calls_are_refused = snippet_test(
    """
    F.mse_loss(x, y, reduction="average")
    F.cross_entropy(x, j[:, 0] + 6)
    F.cross_entropy(x, -j[:, 0])
    F.cross_entropy(x, j[0])
    F.cross_entropy(x, p[:, 0])
    F.nll_loss(x, j[:, 0], weight=v[:2])
    F.binary_cross_entropy(x, p)
    F.binary_cross_entropy_with_logits(x, v)
    F.gaussian_nll_loss(x, y, -p)
    """,
    check=both_refuse,
)

test_cross_entropy_has_its_gradient_twice = snippet_test(
    [
        f"""
        logits = rand(4, 6, grad=True)
        loss = F.cross_entropy({call})
        loss.backward(retain_graph=True)
        (loss * 3).backward()
        loss, logits.grad
        """
        for call in (
            "logits, j[:, 0]",
            "logits, j[:, 0], ignore_index=int(j[0, 0]), reduction='sum'",
            "logits, torch.tensor([0, -100, 5, -100])",
            "logits, torch.tensor([0, 9, 5, 9]), ignore_index=np.int64(9)",
            "logits * 100, j[:, 0]",
            "logits.T, j[0]",
            "logits.masked_fill(v > 1, -torch.inf), j[:, 0]",
            "logits.masked_fill(i > 4, torch.nan), j[:, 0]",
        )
    ]
)
