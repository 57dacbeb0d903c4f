import unittest

from greeter import answer


class Answers(unittest.TestCase):
    def test_is_healthy(self) -> None:
        self.assertEqual(answer("/healthz"), (200, "ok"))

    def test_knows_no_other_path(self) -> None:
        self.assertEqual(answer("/other")[0], 404)
