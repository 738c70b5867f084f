"""check.py MODEL STAGE PROFILE COUNT: Polygraphy's check command. It adds a line to the file COUNT on each call.

It only parses if STAGE is `parser`. An open dimension gets the range in PROFILE, as JSON, or else the size 1.
"""

import json
import sys

import tensorrt_rtx as trt


def builds(model: str, stage: str, ranges: dict[str, list[list[int]]]) -> bool:
    logger = trt.Logger(trt.Logger.ERROR)
    builder = trt.Builder(logger)
    network = builder.create_network(0)
    parser = trt.OnnxParser(network, logger)
    if not parser.parse_from_file(model):
        print(*(parser.get_error(index) for index in range(parser.num_errors)), sep="\n")
        return False
    if stage == "parser":
        return True
    config, profile = builder.create_builder_config(), builder.create_optimization_profile()
    for tensor in (network.get_input(index) for index in range(network.num_inputs)):
        if -1 in tuple(tensor.shape):
            profile.set_shape(tensor.name, *ranges.get(tensor.name, [[max(size, 1) for size in tensor.shape]] * 3))
    config.add_optimization_profile(profile)
    return builder.build_serialized_network(network, config) is not None


if __name__ == "__main__":
    with open(sys.argv[4], "a") as count:
        count.write("\n")
    sys.exit(not builds(sys.argv[1], sys.argv[2], json.loads(sys.argv[3])))
