"""A platform on which vLLM's engine starts with `vllm_worker` in place of its own worker."""

from vllm.platforms.interface import Platform, PlatformEnum


def platform() -> str:
    return f"{__name__}.TransformersPlatform"


class TransformersPlatform(Platform):
    _enum = PlatformEnum.OOT
    device_name = device_type = "cpu"
    dist_backend = "gloo"

    @classmethod
    def import_kernels(cls) -> None:
        """The worker needs none."""

    @classmethod
    def check_and_update_config(cls, vllm_config) -> None:
        vllm_config.parallel_config.worker_cls = "vllm_worker.TransformersWorker"
