// Puts rules that use Kubernetes' own CEL functions to us and to a real API server, with values that pass and that fail.

import { beforeAll, describe, expect, test } from "vitest";
import { errors } from "../../support/check.ts";
import { install, useControlPlane } from "../../support/control-plane.ts";
import { hasCluster } from "../../support/programs.ts";

const ADDRESSES = [
  "10.0.0.1",
  "127.0.0.1",
  "0.0.0.0",
  "169.254.1.1",
  "224.0.0.1",
  "fd00::1",
  "FD00::1",
  "::ffff:1.2.3.4",
  "010.0.0.1",
  "a",
];
const RANGES = ["10.0.0.0/8", "10.1.0.0/16", "10.1.0.1/16", "0.0.0.0/0", "fd00::/8", "10.0.0.0/33", "a"];
const URLS = [
  "https://example.com:8443/a b?k=1&k=2",
  "HTTP://[::1]:80/",
  "https://a@example.com",
  "/a",
  "a/b",
  "https://a b",
  "https://a:b",
];
const QUANTITIES = ["1Gi", "1024Mi", "100m", "-1", "1.5", "2e3", "1 Gi", "a"];
const VERSIONS = ["1.2.3", "v1.2.3", "1.2", "01.2.3", "1.2.3-rc.1", "1.2.3+a", "2.0.0", "a"];
const TEXTS = ["É", "", "a", "a-", "1a", "A.b", "ab12cd345", "a,b,a"];
const LISTS = [[], [1], [1, 2, 3], [3, 1, 3]];

const RULES = [
  [
    ADDRESSES,
    [
      "isIP(self)",
      "ip(self).family() == 4",
      "ip.isCanonical(self)",
      "ip(self).isLoopback() || ip(self).isUnspecified()",
      "ip(self).isGlobalUnicast()",
      "ip(self).isLinkLocalUnicast() || ip(self).isLinkLocalMulticast()",
      "cidr('10.0.0.0/8').containsIP(self)",
      "ip(self) == ip('fd00::1')",
      "!isIP(self) || string(ip(self)) == self",
    ],
  ],
  [
    RANGES,
    [
      "isCIDR(self)",
      "cidr(self).prefixLength() > 8",
      "cidr(self) == cidr(self).masked()",
      "cidr('10.0.0.0/8').containsCIDR(self)",
      "cidr(self).ip().family() == 4",
    ],
  ],
  [
    URLS,
    [
      "isURL(self)",
      "url(self).getScheme() == 'http'",
      "url(self).getHost() == 'example.com:8443'",
      "url(self).getHostname() == '::1'",
      "url(self).getPort() == ''",
      "url(self).getEscapedPath() == '/a%20b'",
      "url(self).getQuery() == {'k': ['1', '2']}",
    ],
  ],
  [
    QUANTITIES,
    [
      "isQuantity(self)",
      "quantity(self) == quantity('1Gi')",
      "quantity(self).isInteger()",
      "quantity(self).asInteger() > 1000",
      "quantity(self).isLessThan(quantity('1'))",
      "quantity(self).add(quantity('200m')).compareTo(quantity('300m')) == 0",
      "quantity(self).sub(1).asApproximateFloat() == 0.5",
      "sign(quantity(self)) == 1",
    ],
  ],
  [
    VERSIONS,
    [
      "isSemver(self)",
      "isSemver(self, true)",
      "semver(self).minor() == 2",
      "semver(self, true).isGreaterThan(semver('1.2.0'))",
      "semver(self) == semver('1.2.3')",
    ],
  ],
  [
    TEXTS,
    [
      "self.find('[0-9]+') == '12'",
      "self.findAll('[0-9]+').size() == 2",
      "self.findAll('[a-z]', 1) == ['a']",
      "self.replace('a', 'x') == 'x,b,x'",
      "self.replace('a', 'x', 1) == 'x,b,a'",
      "self.charAt(1) == '-'",
      "self.lowerAscii() == self",
      "!format.dns1123Label().validate(self).hasValue()",
      "!format.dns1035LabelPrefix().validate(self).hasValue()",
      "!format.named('qualifiedName').value().validate(self).hasValue()",
    ],
  ],
  [
    LISTS,
    [
      "self.isSorted()",
      "self.sum() < 7",
      "self.min() == 1",
      "self.max() == 3",
      "self.indexOf(3) == 0",
      "self.lastIndexOf(3) == 2",
      "sets.contains(self, [1, 3])",
      "sets.intersects(self, [2])",
      "sets.equivalent(self, [1, 3])",
    ],
  ],
  [["1h", "60m", "90s", "1.5h"], ["self == duration('1h')", "self > duration('2m')"], { format: "duration" }],
  [["aGk=", "aGV5"], ["size(self) == 2"], { format: "byte" }],
  [[[1, 3], [3, 1], [1]], ["self == [1, 3]"], { "x-kubernetes-list-type": "set" }],
].flatMap(([values, rules, more]) => rules.map((rule) => ({ rule, values, more })));

const schemaOf = ({ rule, values, more }) => ({
  ...more,
  ...(Array.isArray(values[0])
    ? { type: "array", maxItems: 5, items: { type: "integer" } }
    : { type: "string", maxLength: 60 }),
  "x-kubernetes-validations": [{ rule }],
});
const spec = {
  type: "object",
  properties: Object.fromEntries(RULES.map((each, index) => [`f${index}`, schemaOf(each)])),
};
const CRD = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "probes.example.com" },
  spec: {
    group: "example.com",
    scope: "Cluster",
    names: { kind: "Probe", plural: "probes" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", properties: { spec } } },
      },
    ],
  },
};

/** The nth object has the nth value of every rule. */
function probe(nth) {
  const fields = RULES.map(({ values }, index) => [`f${index}`, values[nth % values.length]]);
  return { apiVersion: "example.com/v1", kind: "Probe", metadata: { name: "a" }, spec: Object.fromEntries(fields) };
}

describe.runIf(hasCluster)("Kubernetes' CEL functions", () => {
  const cluster = useControlPlane();
  beforeAll(() => install(cluster, [CRD]));

  test.each([...ADDRESSES.keys()])(
    "fail the same rules for us and for a real API server, with value %i of each",
    async (nth) => {
      const object = probe(nth);
      const failedRules = (texts) =>
        texts
          .map((text) => /^spec\.f(\d+)/.exec(text)[1])
          .map((index) => `${RULES[index].rule} on ${object.spec[`f${index}`]}`)
          .sort();
      const { body } = await cluster.call("POST", "/apis/example.com/v1/probes?dryRun=All", object);
      const ours = await errors({ "crd.yaml": CRD, "probe.yaml": object });
      expect(failedRules(ours.map(({ message }) => message))).toEqual(
        failedRules(body.details.causes.map(({ field }) => field)),
      );
    },
  );
});
