import torch

from mlpviz.training.devices import THREADS

torch.set_num_threads(THREADS)
