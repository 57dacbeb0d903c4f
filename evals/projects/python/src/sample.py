import six


def text(data: bytes) -> str:
    return six.ensure_text(data)
