"""Operations on tensors: checks, promotion and decompositions over the kernels."""
