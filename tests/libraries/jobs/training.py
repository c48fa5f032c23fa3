"""accelerate, lightning and torchmetrics."""

import accelerate
import lightning
import torch
import torchmetrics
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


def network():
    return nn.Sequential(nn.Linear(6, 8), nn.LayerNorm(8), nn.Dropout(0.2), nn.Linear(8, 3))


def loader(**options):
    return DataLoader(TensorDataset(torch.randn(16, 6), torch.randint(3, (16,))), 4, **options)


def accelerated(folder, precision):
    accelerate.state.AcceleratorState._reset_state(True)
    accelerator = accelerate.Accelerator(gradient_accumulation_steps=2, mixed_precision=precision)
    model = network()
    optimizer = torch.optim.AdamW(model.parameters(), 0.01)
    scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 1, 0.8)
    model, optimizer, batches, scheduler = accelerator.prepare(
        model, optimizer, loader(shuffle=True), scheduler
    )

    def epoch():
        losses = []
        for x, y in batches:
            with accelerator.accumulate(model):
                loss = nn.functional.cross_entropy(model(x), y)
                accelerator.backward(loss)
                if accelerator.sync_gradients:
                    accelerator.clip_grad_norm_(model.parameters(), 1)
                optimizer.step()
                scheduler.step()
                optimizer.zero_grad()
            losses.append(accelerator.gather_for_metrics(loss.detach()))
        return torch.stack(losses)

    first = epoch()
    accelerator.save_state(folder)
    second = epoch()
    accelerator.load_state(folder)
    return first, second, epoch()


def offloaded(folder):
    """Built without memory, and run with one layer on disk."""
    source, x = network().eval(), torch.randn(2, 6)
    torch.save(source.state_dict(), folder / "weights.bin")
    with accelerate.init_empty_weights():
        model = network().eval()
    devices = [str(parameter.device) for parameter in model.parameters()]
    places = {"0": "cpu", "1": "cpu", "2": "cpu", "3": "disk"}
    model = accelerate.load_checkpoint_and_dispatch(
        model, str(folder / "weights.bin"), places, offload_folder=folder / "disk"
    )
    with torch.no_grad():
        return devices, model(x), source(x), dict(accelerate.utils.compute_module_sizes(model))


class Classifier(lightning.LightningModule):
    def __init__(self, rate):
        super().__init__()
        self.save_hyperparameters()
        self.network, self.accuracy = network(), torchmetrics.Accuracy("multiclass", num_classes=3)

    def training_step(self, batch):
        loss = nn.functional.cross_entropy(self.network(batch[0]), batch[1])
        self.log("loss", loss, on_step=False, on_epoch=True)
        return loss

    def validation_step(self, batch):
        self.accuracy(self.network(batch[0]), batch[1])
        self.log("accuracy", self.accuracy)

    def predict_step(self, batch):
        return self.network(batch[0])

    def configure_optimizers(self):
        optimizer = torch.optim.Adam(self.parameters(), self.hparams.rate)
        return [optimizer], [torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)]


def fitted(folder):
    def trainer(epochs):
        callbacks = lightning.pytorch.callbacks
        return lightning.Trainer(
            max_epochs=epochs,
            default_root_dir=folder,
            gradient_clip_val=1,
            log_every_n_steps=1,
            callbacks=[callbacks.EarlyStopping("loss"), callbacks.LearningRateMonitor()],
        )

    lightning.seed_everything(1)
    training, validation, first = loader(shuffle=True), loader(), trainer(2)
    first.fit(Classifier(0.01), training, validation)
    path, second, model = first.checkpoint_callback.best_model_path, trainer(3), Classifier(0.01)
    second.fit(model, training, validation, ckpt_path=path)
    metrics = dict(second.callback_metrics)
    predictions = second.predict(Classifier.load_from_checkpoint(path), validation)
    return path, [metrics, second.global_step, model.state_dict(), predictions]


def restored(path):
    return Classifier.load_from_checkpoint(path).state_dict()


def with_fabric(folder):
    fabric = lightning.Fabric(accelerator="cpu")
    with fabric.init_module():
        model = network()
    model, optimizer = fabric.setup(model, torch.optim.SGD(model.parameters(), 0.1, 0.9))
    for x, y in fabric.setup_dataloaders(loader()):
        fabric.backward(nn.functional.cross_entropy(model(x), y))
        optimizer.step()
    fabric.save(folder / "state.ckpt", {"model": model, "optimizer": optimizer})
    with fabric.init_module(empty_init=True):
        fresh = network()
    fabric.load(folder / "state.ckpt", {"model": fresh})
    return fresh.state_dict()


def metrics():
    classes = {"task": "multiclass", "num_classes": 4}
    scored = "Accuracy F1Score AUROC AveragePrecision ConfusionMatrix CalibrationError CohenKappa"
    fits = "MeanSquaredError R2Score PearsonCorrCoef SpearmanCorrCoef KendallRankCorrCoef"
    image = torchmetrics.image
    groups = [
        (
            [getattr(torchmetrics, name)(**classes) for name in scored.split()],
            lambda: (torch.randn(20, 4).softmax(1), torch.randint(4, (20,))),
        ),
        (
            [getattr(torchmetrics, name)() for name in fits.split()],
            lambda: (torch.randn(20), torch.randn(20)),
        ),
        (
            [image.PeakSignalNoiseRatio(1.0), image.StructuralSimilarityIndexMeasure()],
            lambda: (torch.rand(2, 3, 16, 16), torch.rand(2, 3, 16, 16)),
        ),
        (
            [
                torchmetrics.retrieval.RetrievalMAP(),
                torchmetrics.retrieval.RetrievalNormalizedDCG(),
            ],
            lambda: (torch.rand(12), torch.rand(12) < 0.5, torch.arange(12) % 3),
        ),
        (
            [torchmetrics.text.Perplexity()],
            lambda: (torch.randn(2, 5, 7), torch.randint(7, (2, 5))),
        ),
    ]
    results = []
    for members, batch in groups:
        collection = torchmetrics.MetricCollection(members).clone()
        results.append([collection(*batch()), collection.update(*batch()), collection.compute()])
    return results
