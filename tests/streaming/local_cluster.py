"""Runs a Ray head and two worker nodes on loopback, prints the address, and ends with its input."""

import sys

from ray._private.node import Node
from ray.cluster_utils import Cluster

if __name__ == "__main__":
    # Even with usage statistics off, this process asks cloud metadata services where it runs.
    Node.start_api_server = lambda *_, **__: None
    cluster = Cluster(enable_token_auth=False)
    node = {"node_ip_address": "127.0.0.1", "include_dashboard": False}
    for cores in (0, 1, 1):
        cluster.add_node(num_cpus=cores, no_monitor=True, **node)
    print(cluster.address, flush=True)
    sys.stdin.read()
    cluster.shutdown()
