"""KGNN as one would write it with torch-geometric: edge lists and its layers, on a given network's weights."""

import copy

import torch
from torch import nn
from torch_geometric.nn import SAGEConv, SimpleConv


class PaperSage(nn.Module):
    """Equations 4 and 5, up to the last GeLU."""

    def __init__(self, block):
        super().__init__()
        self.mean = SimpleConv("mean", combine_root="self_loop")
        self.w_agg = block.aggregator[0]
        self.w_update = nn.Linear(2 * block.own.in_features, block.own.out_features)
        whole = torch.cat([block.own.weight, block.neighbours.weight], 1)
        self.w_update.load_state_dict({"weight": whole, "bias": block.neighbours.bias})

    def forward(self, nodes, edges):
        aggregated = nn.functional.gelu(self.w_agg(self.mean(nodes, edges)))
        return self.w_update(torch.cat([nodes, aggregated], 1))


def plain_sage(block):
    sage = SAGEConv(block.own.in_features, block.own.out_features, aggr="mean")
    sage.lin_l.load_state_dict(block.neighbours.state_dict())
    sage.lin_r.load_state_dict(block.own.state_dict())
    return sage


class ReferenceBlock(nn.Module):
    def __init__(self, block):
        super().__init__()
        self.k, self.before, self.after, self.ffn = block.k, block.before, block.after, block.ffn
        self.sage = PaperSage(block) if block.aggregator else plain_sage(block)

    def forward(self, nodes):
        graphs, size, _ = nodes.shape
        distances = torch.cdist(nodes.detach(), nodes.detach())
        distances.diagonal(dim1=1, dim2=2).fill_(torch.inf)
        sources = distances.topk(self.k, largest=False).indices + size * torch.arange(graphs)[:, None, None]
        edges = torch.stack([sources.flatten(), torch.arange(graphs * size).repeat_interleave(self.k)])
        rows = nodes.flatten(0, 1)
        rows = rows + self.after(self.sage(self.before(rows), edges))
        return (rows + self.ffn(rows)).view(nodes.shape)


def with_reference_blocks(network):
    reference = copy.deepcopy(network)
    reference.encoder.blocks = nn.Sequential(*map(ReferenceBlock, reference.encoder.blocks))
    return reference
