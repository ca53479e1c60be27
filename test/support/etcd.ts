// Starts a real etcd, and removes keys from it behind the API server's back.

import { join } from "node:path";
import { freePort, startProgram } from "./programs.ts";

/** etcd refuses a transaction with more operations than this. */
const MOST_OPERATIONS = 128;
/** The range of keys in which the API server keeps its objects. */
const REGISTRY = { key: btoa("/registry/"), range_end: btoa("/registry0") };

export async function startEtcd(folder, env) {
  const url = `http://127.0.0.1:${await freePort()}`;
  const flags = [
    `--data-dir=${join(folder, "etcd")}`,
    `--listen-peer-urls=http://127.0.0.1:${await freePort()}`,
    `--listen-client-urls=${url}`,
    `--advertise-client-urls=${url}`,
  ];
  const stop = startProgram("etcd", flags, folder, env);

  async function call(operation, body) {
    const response = await fetch(`${url}/v3/kv/${operation}`, { method: "POST", body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`etcd refused a ${operation}: ${await response.text()}`);
    return response.json();
  }

  return {
    url,
    stop,
    async revision() {
      const { header } = await call("range", { ...REGISTRY, count_only: true });
      return Number(header.revision);
    },
    async deleteCreatedAfter(revision) {
      const { kvs = [] } = await call("range", { ...REGISTRY, keys_only: true, min_create_revision: revision + 1 });
      const deletions = kvs.map(({ key }) => ({ request_delete_range: { key } }));
      while (deletions.length > 0) await call("txn", { success: deletions.splice(0, MOST_OPERATIONS) });
    },
  };
}
