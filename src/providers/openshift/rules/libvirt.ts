// Checks an install-config for libvirt.

import type { Rule } from "../../../model/provider.ts";
import { info, inSite, onCluster } from "./define.ts";

export const libvirtRules: Rule[] = [
  onCluster(
    info("libvirt", "error", "The installer connects to this URI.", "Write it like qemu+tcp://192.168.122.1/system."),
    function* (cluster) {
      if (!/^[a-z][a-z\d+.-]*:/i.test(String(cluster.site.URI))) yield [inSite(cluster, "URI"), "needs a scheme"];
    },
    ["libvirt"],
  ),
];
