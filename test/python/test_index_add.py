"""The Python sample, on NumPy arrays and, where PyTorch and a GPU are there, on tensors."""

import importlib.util
import unittest

import numpy as np
from mirrored_index import index_add

torch = importlib.import_module("torch") if importlib.util.find_spec("torch") else None
has_gpu = torch is not None and torch.cuda.is_available()

# The first two take the method of tables, and the others that of pairs.
SHAPES = [((7,), 5000), ((7, 3), 5000), ((4000,), 5000), ((900, 2, 4), 1000)]


def random_case(shape, count, dtype, index_type):
    random = np.random.default_rng(1)
    return (
        random.standard_normal(shape).astype(dtype),
        random.integers(shape[0], size=count).astype(index_type),
        random.standard_normal((count, *shape[1:])).astype(dtype),
    )


def all_cases():
    for shape, count in SHAPES:
        for dtype in (np.float32, np.float64):
            for index_type in (np.int32, np.int64):
                yield random_case(shape, count, dtype, index_type)


class WithNumPy(unittest.TestCase):
    def test_the_manuals_example(self):
        # [example]
        out = np.zeros((3, 2), np.float32)
        index_add(out, np.array([2, 0, 2]), np.array([[1, 2], [3, 4], [5, 6]], np.float32))
        assert out.tolist() == [[3, 4], [0, 0], [6, 8]]
        # [example]

    def test_it_agrees_with_add_at(self):
        for out, index, values in all_cases():
            expected = out.astype(np.float64)
            np.add.at(expected, index, values)
            values.flags.writeable = index.flags.writeable = False
            index_add(out, index, values)
            np.testing.assert_allclose(out, expected, atol=100 * np.finfo(out.dtype).eps * 30)

    def test_a_view_is_changed_in_place(self):
        whole = np.zeros(6)
        index_add(whole[1:4], np.array([2, 2]), np.array([1.0, 2.0]))
        self.assertEqual(whole.tolist(), [0, 0, 0, 3, 0, 0])

    def test_nothing_to_add(self):
        out = np.ones((2, 3))
        index_add(out, np.zeros(0, np.int64), np.zeros((0, 3)))
        index_add(np.zeros((2, 0)), np.array([1]), np.zeros((1, 0)))
        self.assertEqual(out.sum(), 6)

    def test_mistakes_are_named_and_change_nothing(self):
        out, index, values = np.zeros((4, 2)), np.array([0, 3]), np.ones((2, 2))
        frozen = np.zeros((4, 2))
        frozen.flags.writeable = False
        odd = np.frombuffer(bytes(33), np.float64, offset=1).reshape(2, 2)
        mistakes = [
            (TypeError, "index must be a NumPy array", out, [0, 3], values),
            (TypeError, "out has the dtype int64", out.astype(np.int64), index, values),
            (TypeError, "index has the dtype uint8", out, index.astype(np.uint8), values),
            (TypeError, "values has the dtype float32", out, index, values.astype(np.float32)),
            (TypeError, "values has the dtype >f8", out, index, values.astype(">f8")),
            (ValueError, "index has the shape", out, index.reshape(1, 2), values),
            (ValueError, "values has the shape", out, index, np.ones((3, 2))),
            (ValueError, "values has the shape", out, index, np.ones((2, 1))),
            (ValueError, "values has the shape", np.zeros(()), index, np.ones(2)),
            (ValueError, "values has strides", out, index, np.ones((2, 4))[:, ::2]),
            (ValueError, "out has strides", np.asfortranarray(out), index, values),
            (ValueError, "index has strides", out, index[::-1], values),
            (ValueError, "out is read-only", frozen, index, values),
            (ValueError, "values shares memory", out, index, out[1:3]),
            (ValueError, "misaligned", out, index, odd),
            (IndexError, "index 4 is out of range", out, np.array([0, 4]), values),
            (IndexError, "index -1 is out of range", out, np.array([0, -1]), values),
        ]
        for error, text, *arguments in mistakes:
            with self.subTest(text), self.assertRaisesRegex(error, text):
                index_add(*arguments)
        self.assertFalse(out.any())


@unittest.skipUnless(torch, "needs PyTorch")
class WithPyTorch(unittest.TestCase):
    def test_tensors_and_arrays_mix_on_the_cpu(self):
        out = torch.zeros(3)
        index_add(out, np.array([1, 1]), torch.tensor([1.0, 2.0]))
        self.assertEqual(out.tolist(), [0, 3, 0])

    def test_autograd_notices_the_change(self):
        weight, factor = torch.ones(2, requires_grad=True), torch.ones(2)
        loss = (weight * factor).sum()
        index_add(factor, torch.tensor([0]), torch.ones(1))
        with self.assertRaisesRegex(RuntimeError, "inplace"):
            loss.backward()

    def test_mistakes_are_named(self):
        index, values = torch.tensor([0]), torch.ones(1, 2)
        mistakes = [
            (ValueError, "requires gradients", torch.zeros(2, 2, requires_grad=True)),
            (ValueError, "device meta", torch.zeros(2, 2, device="meta")),
            (ValueError, "sparse", torch.zeros(2, 2).to_sparse()),
            (ValueError, "strides", torch.zeros(2, 2).T),
            (TypeError, "dtype torch.bfloat16", torch.zeros(2, 2, dtype=torch.bfloat16)),
        ]
        for error, text, out in mistakes:
            with self.subTest(text), self.assertRaisesRegex(error, text):
                index_add(out, index, values)


@unittest.skipUnless(has_gpu, "needs PyTorch and a GPU")
class OnTheGpu(unittest.TestCase):
    def test_the_bits_are_those_of_the_cpu(self):
        for case in all_cases():
            out, index, values = (torch.from_numpy(array).cuda() for array in case)
            index_add(out, index, values)
            index_add(*case)
            self.assertEqual(out.cpu().numpy().tobytes(), case[0].tobytes())

    def test_it_is_ordered_on_the_current_stream(self):
        size = 1 << 22
        for stream in (torch.cuda.default_stream(), torch.cuda.Stream()):
            with torch.cuda.stream(stream):
                index = torch.arange(size, device="cuda")
                out, values = torch.zeros(size + 1, device="cuda"), torch.zeros(size, device="cuda")
                for _ in range(3):
                    torch.cuda._sleep(50_000_000)
                    values += 1
                    index_add(out[1:], index, values)
                    out *= 2
                self.assertEqual(out.unique().tolist(), [0, 22])

    def test_mistakes_are_named(self):
        out, values = torch.zeros(2, device="cuda"), torch.ones(1, device="cuda")
        with self.assertRaisesRegex(ValueError, "index is on the device cpu, but out on cuda:0"):
            index_add(out, np.array([0]), values)
        with self.assertRaisesRegex(IndexError, "index 2 is out of range"):
            index_add(out, torch.tensor([2], device="cuda"), values)
        self.assertEqual(out.tolist(), [0, 0])


if __name__ == "__main__":
    unittest.main()
