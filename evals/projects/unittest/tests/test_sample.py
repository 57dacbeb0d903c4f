import unittest

import sample


class DoubleTest(unittest.TestCase):
    def test_two(self) -> None:
        self.assertEqual(sample.double(2), 4)
