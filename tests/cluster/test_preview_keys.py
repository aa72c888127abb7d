"""Every key of the kubelet's configuration is mutated, and the real kubelet says whether it starts."""
import collections
import json
import os
import random

import yaml

from lab.agent import answer
from lab.kubelet_keys import VALUES
from lab.stage import KUBELET_CONFIG, NODE_PATH

SEED = int(os.environ.get("HEADROOM_FIT_SEED", "1"))
MUTATIONS = int(os.environ.get("HEADROOM_MUTATIONS", "300"))
CHECKPOINTS = "/var/lib/kubelet/*_manager_state"
# The plugin manager starts after everything that can refuse a configuration.
TRIAL = f"""rm -f {CHECKPOINTS}; cp /root/*_manager_state /var/lib/kubelet/
xargs -0 -a /root/kubelet.cmdline timeout 150 >/root/kubelet.log 2>&1 &
while kill -0 $! 2>/dev/null && ! grep -q 'Starting Kubelet Plugin Manager' /root/kubelet.log; do sleep 0.5; done
if pkill -KILL -x kubelet; then echo started; else tail -n 1 /root/kubelet.log; fi; wait"""


def mutations(rng):
    """One value of each key first, and then the other values and the wrong types."""
    choices = {key: rng.sample(values, len(values)) + [[[1]]] for key, values in VALUES.items()}
    later = [{key: value} for key, values in choices.items() for value in values[1:]]
    return ([{key: values[0]} for key, values in choices.items()] + rng.sample(later, len(later)))[:MUTATIONS]


def test_no_refused_configuration_is_safe_and_none_that_starts_is_refused(cluster, stage, agent, tmp_path,
                                                                          record_property):
    assert cluster.api.get(f"{NODE_PATH}/proxy/configz")["kubeletconfig"].keys() <= VALUES.keys()
    original = yaml.safe_load(stage.worker.output(f"cat {KUBELET_CONFIG}"))
    agent.start()
    (tmp_path / "capture.json").write_text(json.dumps(agent.snapshot()))
    agent.stop()
    stage.reconfigure_kubelet()
    stage.worker.run(f"cat /proc/$(pgrep -x kubelet)/cmdline >/root/kubelet.cmdline; cp {CHECKPOINTS} /root; "
                     "systemctl stop kubelet")
    counts, wrong = collections.Counter(), []
    for change in mutations(random.Random(SEED)):
        text = yaml.safe_dump(original | change)
        (tmp_path / "new.yaml").write_text(text)
        done = cluster.headroom("preview", tmp_path / "new.yaml", "--from", tmp_path / "capture.json", "-o", "json")
        said = {"verdict": "bad input"} if done.returncode == 2 else answer(done)["nodes"][0]
        real = stage.worker.run(f"cat >{KUBELET_CONFIG}; {TRIAL}", stdin=text, check=False).stdout.strip()
        started = real == "started"
        counts[said["verdict"], "started" if started else "refused"] += 1
        is_wrong = said.get("kubeletStarts", started) != started
        print("WRONG" if is_wrong else "right", change, said["verdict"], real[-300:], flush=True)
        wrong += [change] * is_wrong
    record_property("preview, and what the kubelet did", dict(counts))
    assert wrong == []
    assert sum(count for (verdict, _), count in counts.items() if verdict == "UNKNOWN") <= counts.total() / 10
