"""The verbs as Python functions. Each strings the stages together, and its module is loaded when it is called,
so that measuring needs no browser and rendering loads no torch."""
