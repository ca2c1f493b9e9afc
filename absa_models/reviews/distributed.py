"""Analysis on Ray Data, with one model in each worker."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from ..errors import InputError
from .chunks import Analyzer, analyze_records
from .ray_connection import connect_to_ray, translate_ray_errors
from .records import ResultRecord

_MAX_RETRIES = 5  # for a chunk whose worker died; unbounded, a chunk that kills workers would loop forever


class RayAnalyzer:
    """Replaces the analyzer in `analyze_reviews` and `analyze_file`, within a ``with`` block.

    Args:
        load: Returns an analyzer. Each worker calls it once, and all must get the same model.
        address: "local" starts Ray on this machine. "auto" or "HOST:PORT" joins a cluster of which
            this machine is a node. If the process is connected to Ray already, that is used.
        workers: The number of workers. By default, one for each core, or for each GPU.
        gpu: Give each worker a GPU.

    Raises:
        InputError: ``workers`` or ``address`` is invalid, or Ray has no resources for a worker.
        OSError: Ray or a worker failed.
    """

    def __init__(
        self,
        load: Callable[[], Analyzer],
        *,
        address: str = "local",
        workers: int | None = None,
        gpu: bool = False,
    ) -> None:
        if workers is not None and workers < 1:
            raise InputError(f"workers must be at least 1, got {workers}.")
        if "://" in address:
            raise InputError(
                "Ray Data cannot run through Ray Client. Run on a node, with the address 'auto'."
            )
        self.load, self.address, self.workers, self.gpu = load, address, workers, gpu
        self.fingerprint = ""
        self._exits: ExitStack | None = None

    def __enter__(self) -> Self:
        """Connect to Ray, and get the fingerprint of the workers' model."""
        with ExitStack() as exits:
            ray = exits.enter_context(connect_to_ray(self.address))
            resource = "GPU" if self.gpu else "CPU"
            available = int(ray.cluster_resources().get(resource, 0))
            if not available and (self.address == "local" or not self.workers):
                raise InputError(
                    f"Ray has no {resource}. For a cluster that scales on demand, set the number of workers.",
                    parameter="workers",
                )
            if self.address == "local" and self.workers:
                self.workers = min(self.workers, available)
            self.workers = self.workers or available
            # Runs on a worker, since this machine may lack a GPU. max_calls frees the model afterwards.
            task = ray.remote(num_gpus=int(self.gpu), max_calls=1)(_load_fingerprint)
            with translate_ray_errors():
                self.fingerprint = ray.get(task.remote(self.load))
            self._exits = exits.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        """Disconnect, and delete any pending chunks."""
        if self._exits is not None:
            self._exits.close()
        self._exits = None

    def analyze_chunks(self, chunks: Iterator[list[ResultRecord]]) -> Iterator[list[ResultRecord]]:
        """Yield the analysed chunks, in order.

        Pending chunks are files on this machine, and workers fetch them through Ray, so that neither a
        shared disk nor memory for the whole table is needed.
        """
        if self._exits is None:
            raise InputError("Use a RayAnalyzer within a `with` block, which connects to Ray.")
        import ray.data

        directory = Path(self._exits.enter_context(TemporaryDirectory(prefix="absa-")))
        paths = []
        for index, chunk in enumerate(chunks):
            paths.append(directory / str(index))
            paths[-1].write_text(json.dumps(chunk))
        if not paths:
            return
        dataset = ray.data.from_items([{"path": str(path)} for path in paths], override_num_blocks=len(paths))
        dataset.context.execution_options.preserve_order = True
        dataset.context.enable_progress_bars = dataset.context.print_on_execution_start = False
        results = dataset.map_batches(
            _Worker,
            fn_constructor_args=(self.load, self.fingerprint, ray.get_runtime_context().get_node_id()),
            batch_size=None,
            compute=ray.data.ActorPoolStrategy(size=min(self.workers or 1, len(paths))),
            num_cpus=1,
            num_gpus=int(self.gpu),
            max_task_retries=_MAX_RETRIES,
        )
        with translate_ray_errors():
            for path, result in zip(paths, results.iter_rows(), strict=True):
                if result["path"] != str(path):
                    raise OSError("Ray returned results out of order. Run the same command again.")
                path.unlink()
                yield json.loads(result["records"])


class _Worker:
    def __init__(self, load: Callable[[], Analyzer], fingerprint: str, driver_node_id: str) -> None:
        import ray

        self.analyzer = load()
        if self.analyzer.fingerprint != fingerprint:
            raise InputError("The workers loaded different models. Install the same one on every node.")
        self.fetch = ray.remote(num_cpus=0, label_selector={"ray.io/node-id": driver_node_id})(_read_chunk)

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        import ray

        chunks = ray.get([self.fetch.remote(str(path)) for path in batch["path"]])
        records = [json.dumps([*analyze_records(json.loads(chunk), self.analyzer)]) for chunk in chunks]
        return {"path": batch["path"], "records": records}


def _load_fingerprint(load: Callable[[], Analyzer]) -> str:
    return load().fingerprint


def _read_chunk(path: str) -> str:
    return Path(path).read_text()
