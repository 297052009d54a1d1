"""The copy model in torch: the network, its training, and its weights as a model folder."""
