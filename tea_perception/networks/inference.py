"""The network with its decoding: the graph that every back end runs."""

from torch import Tensor, nn

from tea_perception.networks.network import Network


class InferenceGraph(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        """Map the like of the network's `example_inputs` to its `OUTPUTS`."""
        return self.network.candidates(*inputs)
