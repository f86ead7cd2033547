from workloads import WORKLOADS

from reportgen import Operator


def square(size):
    return lambda make: (make(size, size), make(size, size))


OPERATORS = [Operator(name, square(size), call) for name, (call, size) in WORKLOADS.items()]
