"""From a model to checked posterior draws: toolchain, pilot, sampler and gate."""
