"""The terms that are the L1 distance between two pictures. CSGAN equations 5, 6, 10 and 11."""

from torch import Tensor
from torch.nn import functional

from sketchsmith.training.losses.term import TERMS, CropwiseTerm
from sketchsmith.utils.validation import Schema


class _L1(CropwiseTerm):
    def distance(self, first: Tensor, second: Tensor) -> Tensor:
        return functional.l1_loss(first, second)


@TERMS.register("cycle")
class CycleConsistency(_L1):
    images = ("real", "cyc")
    needs_pairs = False


@TERMS.register("identity")
class Identity(_L1):
    images = ("real", "idt")
    needs_pairs = ties_to_input = False
    needs_same_channels = True


@TERMS.register("synthesized")
class Synthesized(_L1):
    """Pix2Pix's L1 term."""

    images = ("real", "syn")
    fixes_polarity = True


@TERMS.register("cyclic_synthesized")
class CyclicSynthesized(_L1):
    class Options(Schema):
        stop_gradient_at_cycled: bool = False
        """As in the CSGAN authors' code. Their equation does not."""

    images = ("syn", "cyc")

    def distance(self, first: Tensor, second: Tensor) -> Tensor:
        return super().distance(first, second.detach() if self.options.stop_gradient_at_cycled else second)
