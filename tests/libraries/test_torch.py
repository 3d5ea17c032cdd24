"""Verdicts on torch migrations."""

import ast

import pytest

from codemods.libraries.snapshots import load_snapshot
from codemods.verifying.functions import verify_modules

HEAD = "import math\nimport torch\nimport torch.nn as nn\nimport torch.nn.functional as F\n"
HEAD += "from torch.autograd import Variable\n"


def verdict(old, new=None):
    """The sides are the body of a function of `x` and `y`; the last statement is its result."""

    def module(side):
        *statements, result = side.split("; ")
        return ast.parse(f"{HEAD}def f(x, y): {'; '.join([*statements, f'return {result}'])}")

    results = verify_modules(module(old), module(new or old), "model.py", "torch", "1.7", "2.13")
    return next(result.judgement.verdict for result in results if result.name == "f")


GRAM = "g = x.double().mm(x.double().t()) + torch.eye(x.size(0)); "


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("torch.symeig(x)[0]", "torch.linalg.eigvalsh(x, UPLO='U')"),
        (GRAM + "torch.symeig(g)[0]", GRAM + "torch.linalg.eigvalsh(g)"),
        (GRAM + "torch.cholesky(g, upper=True)", GRAM + "torch.linalg.cholesky(g).mH"),
        ("torch.solve(x, y)[0]", "torch.linalg.lu_solve(*torch.linalg.lu_factor(y), x)"),
        ("torch.svd(x.double())[2]", "torch.linalg.svd(x.double(), full_matrices=False)[2].mH"),
        ("torch.eig(x)[0][:, 0]", "torch.linalg.eigvals(x).real"),
        ("torch.rfft(x, 1)", "torch.view_as_real(torch.fft.rfft(x))"),
        ("torch.rfft(x.float(), 1).pow(2).sum(-1)", "torch.fft.rfft(x.float()).abs().pow(2)"),
        ("torch.norm(x, p=2)", "torch.linalg.vector_norm(x)"),
        ("x.long() // 2", "torch.div(x.long(), 2, rounding_mode='trunc')"),
        ("x // y", "x.div(y, rounding_mode=None if torch.result_type(x, y).is_complex else 'trunc')"),
        ("x.var(), x.norm(dim=y), x.float().std(y), x.float().norm(1)", None),
        ("Variable(x)", "x"),
        ("Variable(x * y)", "(x * y).detach()"),
        ("Variable(x, requires_grad=True)", "x.detach().requires_grad_()"),
        ("Variable(torch.ones(3), requires_grad=True)", "torch.ones(3, requires_grad=True)"),
        ("x.data", "x.detach()"),
        ("x = x.float(); x.exp().add(x).mul(-1)", "x = x.float(); -x - x.exp()"),
        ("torch.solve(x.mm(x), y)[0]", "y.inverse() @ x.mm(x)"),
        ("x.float() / math.sqrt(x.size(0))", "x.float() / torch.tensor(float(x.size(0))).sqrt()"),
        ("x[x > 0].sigmoid()", "torch.sigmoid(x[x.gt(0)])"),
        (GRAM + "torch.symeig(g[None])[0]", GRAM + "torch.linalg.eigvalsh(g[None])"),
        ("x.new(2, 3).zero_()", "x.new_zeros(2, 3)"),
        ("x.float().exp().mul_(2).add_(1)", "x.float().exp() * 2 + 1"),
        ("x.float().sum().data.item()", "x.float().sum().item()"),
        ("x = x.float(); torch.where(x > 0, x, torch.zeros_like(x))", "x = x.float(); x.where(x > 0, 0.0)"),
        ("x.long().abs() // 2", None),
        ("nn.init.normal_(x); F.tanh(x).tolist()", "nn.init.normal_(x); x.tanh().tolist()"),
        ("x.bmm(y.transpose(1, 2))", "torch.einsum('bqd,bkd->bqk', x, y)"),
        ("x.mm(y).t()", "torch.einsum('ij,jk->ki', x, y)"),
        ("x.float().data.max(1)[1].eq(y.data)", "x.float().argmax(1).eq(y)"),
        ("x.masked_fill(1 - (x > 0).byte(), 0)", "x.masked_fill(~(x > 0), 0)"),
        ("x.masked_fill((x > 0).byte() * (x < 1).byte(), 0)", "x.masked_fill((x > 0) & (x < 1), 0)"),
        (
            "x.masked_fill(torch.ones(3, 3).byte().triu(1), 0)",
            "x.masked_fill(torch.ones(3, 3).triu(1).bool(), 0)",
        ),
        ("x.view(-1).argmax() // 3", None),
        ("torch.range(1, x.size(0)).long()", "torch.arange(1, x.size(0) + 1)"),
        ("F.softmax(x)", "F.softmax(x, dim=0 if x.dim() in (0, 1, 3) else 1)"),
        ("F.nll_loss(F.log_softmax(x, 1), y)", "F.cross_entropy(x, y)"),
        ("nn.L1Loss(size_average=False)(x, y)", "nn.L1Loss(reduction='sum')(x, y)"),
        ("x.addcmul_(0.1, y, y); x", "x.addcmul_(y, y, value=0.1); x"),
        ("x.view(-1)", "x.reshape(-1)"),
        ("x.reshape(-1)", "x.contiguous().view(-1)"),
        ("x.mm(y).reshape(-1)", "x.mm(y).view(-1)"),
        ("x.t().contiguous().view(-1)", "x.t().reshape(-1)"),
        ("F.upsample(nn.Conv2d(3, 4, 3)(x), size=y)", "F.interpolate(nn.Conv2d(3, 4, 3)(x), size=y)"),
    ],
)
def test_right_migrations_are_proved(old, new):
    assert verdict(old, new) == "equivalent"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("torch.solve(x, y)[0]", "torch.linalg.solve(y, x)"),
        ("torch.svd(x)[0]", "torch.linalg.svd(x)[0]"),
        ("torch.qr(x, some=False)[0]", "torch.linalg.qr(x)[0]"),
        ("torch.qr(x, some=False)[0]", "torch.linalg.qr(x, some=False)[0]"),
        ("torch.cholesky(x, True)", "torch.linalg.cholesky(x, True)"),
        ("torch.lstsq(x, y).solution", "torch.linalg.lstsq(y, x).solution"),
        ("torch.rfft(x, 1)", "torch.fft.rfft(x)"),
        ("torch.irfft(x, 1)", "torch.fft.irfft(torch.view_as_complex(x))"),
        ("torch.range(1, 6)", "torch.arange(1, 7)"),
        ("torch.linspace(0, 1)", None),
        ("x.masked_fill((x > 0).byte(), 0)", None),
        ("x.long().clamp(0.5, 2.5)", None),
        ("x.transpose(0, 1).reshape(-1)", "x.transpose(0, 1).view(-1)"),
        ("F.mse_loss(x, y, reduce=False)", "F.mse_loss(x, y)"),
        ("F.pairwise_distance(x, y)", None),
        ("x // 2", "torch.div(x, 2, rounding_mode='trunc')"),
        ("x.var(0)", None),
        ("Variable(x, requires_grad=1)", "x.detach().requires_grad_(1)"),
        ("x.sum() + torch.zeros(3)", "x.sum() + 0.0"),
        ("torch.std(x, 1)", None),
        ("x.norm(1)", None),
        ("torch.linalg.norm(x, 1)", None),
    ],
)
def test_visible_faults_are_refuted(old, new):
    assert verdict(old, new) == "different"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("torch.symeig(x)[0]", "torch.linalg.eigvalsh(x)"),
        ("torch.svd(x)[2]", "torch.linalg.svd(x, full_matrices=False)[2].mH"),
        ("x.long() // 2", None),
        ("x.detach()", "x"),
        ("w = torch.ones(3); g(w); w.detach()", "w = torch.ones(3); g(w); w"),
        ("float(x.size(0))", "x.size(0)"),
        (GRAM + "torch.symeig(g.view(-1, 2, 2))[0]", GRAM + "torch.linalg.eigvalsh(g.view(-1, 2, 2))"),
        ("x.float().add_(1); x", "x"),
        ("z = x.exp(); z.t().add_(1); z", "x.exp()"),
        ("z = x.exp(); z.add_(1); z", "x.exp()"),
        ("x.normal_(); x", "x.uniform_(); x"),
        ("x.tanh().tolist()", "x.exp().tolist()"),
        ("x.bmm(x.exp().transpose(1, 2))", "torch.einsum('bqd,bkd->bkq', x, x.exp())"),
        ("Variable(x * y)", "x * y"),
        ("Variable(x, requires_grad=True)", "x.detach()"),
        ("x.requires_grad_(); y", "y"),
        ("torch.no_grad()", "torch.enable_grad()"),
        ("x.reshape(-1)", "x.view(-1)"),
        ("x.contiguous().view(-1)", "x.view(-1)"),
        ("x.relu().reshape(-1)", "x.relu().view(-1)"),
        ("x.contiguous().add_(1); x", "x"),
        ("(x.argmax() - 5) // 3", None),
        ("F.softmax(x.view(2, 2, -1))", "F.softmax(x.view(2, 2, -1), dim=1)"),
        ("F.upsample_bilinear(x, size=4)", "F.interpolate(x, size=4, mode='bilinear')"),
        ("F.cross_entropy(x, y, size_average=False)", "F.cross_entropy(x, y)"),
        ("x.addcmul_(0.1, y, y); x", "x.addcmul_(y, y); x"),
        ("F.triplet_margin_loss(x, y, 2 * x)", None),
        ("torch.irfft(x, 2, signal_sizes=(3, 2))", "torch.fft.irfft2(torch.view_as_complex(x), s=(3, 2))"),
    ],
)
def test_other_values_are_not_proved(old, new):
    assert verdict(old, new) in ("same-shapes", "undecided")


@pytest.mark.parametrize(
    ("code", "changed", "kept"),
    [
        ("F.interpolate(x, scale_factor={})", ["1.1", "y", "(1, y)"], ["2.0", "0.5"]),
        ("F.interpolate(x, scale_factor=1.2, mode={})", ["'bicubic'", "y"], ["'bilinear'"]),
        ("F.upsample_nearest(x, {})", ["scale_factor=2.2"], ["size=y"]),
        ("nn.Upsample({})(x)", ["scale_factor=1.1"], ["scale_factor=2"]),
        ("nn.UpsamplingNearest2d({})", ["scale_factor=1.1"], ["size=y"]),
        ("F.max_pool2d(x, {}, ceil_mode=True)", ["1, 2", "2, y", "1, 2, dilation=2"], ["3, 2", "y, y"]),
        ("F.avg_pool1d(x, 2, 3, ceil_mode={})", ["True", "y"], ["False"]),
        ("nn.MaxPool2d({}, ceil_mode=True)", ["1, 2"], ["3, 2", "y"]),
        ("F.kl_div(x, {})", ["y", "y.softmax(1) - 1"], ["y.softmax(-1)", "y, log_target=True"]),
        ("nn.KLDivLoss()(x, {})", ["y"], ["y.exp()"]),
        ("nn.KLDivLoss({})", [""], ["log_target=True"]),
        ("x.index_select({}, y)", ["0", "-1"], ["1"]),
        ("{}.any(-1)", ["x", "x.sum().byte()"], ["(x > 0)", "x.flatten()"]),
    ],
)
def test_unchanged_code_is_proved_only_where_the_versions_agree(code, changed, kept):
    assert {verdict(code.format(part)) for part in changed} <= {"same-shapes", "undecided"}
    assert {verdict(code.format(part)) for part in kept} == {"equivalent"}


@pytest.mark.parametrize(
    "name",
    [
        "torch.autograd.variable.Variable",
        "torch.distributed.group.WORLD",
        "torch.distributed.ProcessGroupNCCL.Options",
        "torch.cuda.Stream.cuda_stream",
    ],
)
def test_names_that_dir_or_a_cpu_build_does_not_show_are_not_missing(name):
    assert load_snapshot("torch", "2.13").missing_prefix(name) is None
