import pytest

import dice
from apis import Chat, Messages, Responses
from serving import Server


@pytest.fixture(scope="session")
def dice_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dice")
    dice.write(folder)
    return folder


@pytest.fixture(scope="session")
def server(dice_folder):
    with Server(dice_folder) as server:
        yield server


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def stream(request):
    return request.param


@pytest.fixture(params=[Chat, Responses, Messages])
def api(request, server, stream):
    """Each API through its official SDK, streaming and not."""
    return request.param(server, stream)


@pytest.fixture(params=[Chat, Responses])
def openai_api(request, server, stream):
    return request.param(server, stream)
