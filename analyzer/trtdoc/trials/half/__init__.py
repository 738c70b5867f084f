"""What a trial needs to mend FP16: the analysis of a model, the layers of its nodes, and the changed copies."""
