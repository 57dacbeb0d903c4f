import six
from pytest_mock import MockerFixture

from sample import text


def test_decodes(mocker: MockerFixture) -> None:
    spy = mocker.spy(six, "ensure_text")
    assert text(b"a") == "a"
    spy.assert_called_once()
