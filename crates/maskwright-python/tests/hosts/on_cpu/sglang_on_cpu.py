"""A platform on which SGLang runs its own model code through plain torch."""

from sglang.srt.platforms.cpu import CpuSRTPlatform
from sglang.srt.platforms.device_mixin import PlatformEnum
from sglang.srt.platforms.interface import PlatformCapabilities


def platform() -> str:
    return f"{__name__}.TorchPlatform"


class TorchPlatform(CpuSRTPlatform):
    # SGLang's own CPU platform imports compiled kernels. An out-of-tree one needs none.
    _enum = PlatformEnum.OOT
    capabilities = PlatformCapabilities()

    def get_default_attention_backend(self) -> str:
        return "torch_native"
