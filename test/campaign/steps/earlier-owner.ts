// Objects that are live before git has them, because Flux or a person with kubectl made them.

import { FLUX_LABEL, idOf, isRunning } from "../checker/objects.ts";
import { manifestsOf } from "../fleet/files.ts";
import { newCluster, newConfigMap, newPool } from "../fleet/first.ts";
import { freshNumber, label } from "./edits.ts";

/** The types whose manifests are applied as they are written. */
const PLAIN_TYPES = ["namespace", "configMap", "workload", "volume", "classic", "gcp", "class", "topology"];

/** How a live cluster may differ from the one that git is about to describe. */
const DIFFERENCES = {
  "as in git": () => {},
  "with a larger pool": ({ pools }) => Object.assign(pools[0], { replicas: 20 }),
  "with one more pool": ({ pools }) => pools.push(newPool("legacy", 4)),
  "at an older version": (cluster) => cluster.version--,
};

async function createAs(owner, site, item) {
  for (const object of manifestsOf(item).filter((each) => !site.objects.has(idOf(each)))) {
    if (owner === "Flux") object.metadata.labels = { ...object.metadata.labels, [FLUX_LABEL]: "fleet" };
    await site.create(object, owner === "Flux" ? "kustomize-controller" : "kubectl-create");
  }
}

async function createDifferently(owner, site, item, random) {
  const difference = item.pools ? random.pick(Object.keys(DIFFERENCES)) : "as in git";
  const live = structuredClone(item);
  DIFFERENCES[difference](live);
  await createAs(owner, site, live);
  return `${label(item)} ${difference}`;
}

/** Before the first sync. */
export async function runByEarlierOwner(world, owner, random) {
  const items = world.fleet().items.filter(({ type }) => PLAIN_TYPES.includes(type));
  for (const item of items.filter(({ type }) => type === "namespace"))
    await createAs(owner, world.site(item.site), item);
  const stories = [];
  for (const item of items) stories.push(await createDifferently(owner, world.site(item.site), item, random));
  const different = stories.filter((story) => !story.endsWith("as in git"));
  return { story: `${owner} has made ${different.join(", ") || "all as in git"}`, isAsInGit: different.length === 0 };
}

export const EARLIER_OWNER_STEPS = {
  async takeIntoGit(world, random) {
    const models = world.fleet().items.filter(({ type }) => ["configMap", "classic", "gcp", "topology"].includes(type));
    const model = random.pick(models, label);
    const site = model && world.site(model.site);
    if (!isRunning(site?.objects.get(`Namespace/${manifestsOf(model)[0].metadata.namespace}`))) return undefined;
    const number = freshNumber(random);
    const item = { ...(model.pools ? newCluster(model.type, number) : newConfigMap(number)), site: site.name };
    const owner = random.pick(["Flux", "kubectl"]);
    const story = await createDifferently(owner, site, item, random);
    return world.commit((fleet) => {
      fleet.items.push(item);
      return `${owner} has made ${story}, and now git gets it`;
    });
  },
  adopt(world) {
    world.nextSync.adopt = true;
    return "give the next sync --adopt";
  },
};
