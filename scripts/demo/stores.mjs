// The files of the simulated fleet: 40 stores on bare metal, in two regions.

import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { edit, root } from "./workspace.mjs";

export const VERSION = "1.33";
export const CANARY = "store-01";

const twoDigits = (number) => String(number).padStart(2, "0");
const range = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => first + index);

/** A store has one control plane machine and one worker. Each region has spares for both roles. */
function region(name, network, numbers) {
  const stores = numbers.map((number) => `store-${twoDigits(number)}`);
  const servers = ["cp", "web"].flatMap((role) =>
    range(1, stores.length + 4).map((number) => ({
      role,
      name: `${name}-${role}-${twoDigits(number)}`,
      rack: `r${1 + (number % 4)}`,
    })),
  );
  return { name, network, stores, servers };
}

export const NORTH = region("north", 10, range(1, 24));
export const SOUTH = region("south", 20, range(25, 40));

const SETTINGS = `apiVersion: fleetwright.dev/v1
kind: Fleet
metadata: { name: stores }
spec:
  targets:
    - name: north
      context: north-mgmt
      paths: [sites/north]
      addons: [{ paths: [addons] }]
      rollout: { first: ["*/${CANARY}"], maxConcurrent: 3 }
    - name: south
      context: south-mgmt
      paths: [sites/south]
      addons: [{ paths: [addons] }]
      drift: report
  rules:
    # One control plane machine for each store keeps the simulation small.
    tinkerbell/control-plane-size: "off"
`;

function filesOf({ name, network, stores, servers }) {
  const serverRow = ({ name: server, role, rack }, index) =>
    [
      ...[server, `02:00:00:${network}:00:${twoDigits(index + 1)}`, `10.${network}.0.${index + 11}`, "255.255.255.0"],
      ...[`10.${network}.0.1`, `10.${network}.1.53`, `role=${role}|rack=${rack}`, "/dev/sda"],
      ...[`10.${network}.8.${index + 11}`, "bmc-login", server === "south-web-20" ? "a fan has failed" : ""],
    ].join();
  const storeRow = (store, index) => `${store},${VERSION},10.${network}.0.${200 + index},1`;
  return {
    [`sites/${name}/hardware.csv`]: [
      "hostname,mac,ip_address,netmask,gateway,nameservers,labels,disk,bmc_ip,bmc_secret,out_of_service",
      ...servers.map(serverRow),
    ].join("\n"),
    [`sites/${name}/stores.csv`]: ["CLUSTER_NAME,KUBERNETES_VERSION,ENDPOINT,WORKERS", ...stores.map(storeRow)].join(
      "\n",
    ),
    [`sites/${name}/stores.yaml`]: `apiVersion: fleetwright.dev/v1
kind: ClusterSet
metadata: { name: ${name} }
spec:
  template: templates/store.yaml
  table: sites/${name}/stores.csv
  variables: { MANAGEMENT_CLUSTER: ${name}-mgmt, TINKERBELL_IP: 10.${network}.0.5, POD_CIDR: 192.168.0.0/16 }`,
  };
}

export function writeFleet(folder) {
  const files = { "fleetwright.yaml": SETTINGS.trimEnd(), ...filesOf(NORTH), ...filesOf(SOUTH) };
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), `${text}\n`);
  }
  const example = (path) => join(root, "example-repo", path);
  cpSync(example("addons"), join(folder, "addons"), { recursive: true });
  cpSync(example("templates/bare-metal.yaml"), join(folder, "templates", "store.yaml"));
  edit(join(folder, "templates", "store.yaml"), "count: 3", "count: 1");
}
