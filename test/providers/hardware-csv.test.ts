// Checks how hardware.csv is read, and what its rows become.

import fc from "fast-check";
import { expect, test } from "vitest";
import { check, errors, findings, objects } from "../support/check.ts";
import { CSV_HEADER, csv, row, settings } from "../support/objects.ts";

const CLEAN = csv(row(1), row(2));
const OWN_HEADER =
  "Host Name,iDRAC IP,iDRAC User,iDRAC Password,MAC Address,IP Address,Subnet Mask,Default Gateway,DNS Servers,Labels,Boot Disk,VLAN";
const file = (content) => ({ "hardware.csv": content });
const formatFindings = async (content) =>
  (await findings(file(content))).filter(({ rule }) => /csv|^syntax/.test(rule));

test("a row becomes Hardware, a BMC Machine and a Secret", async () => {
  const ip = { address: "10.20.0.11", netmask: "255.255.255.0", gateway: "10.20.0.1", family: 4 };
  const [namespace, hostname, mac] = ["eksa-system", "node-1", "02:00:00:20:0a:01"];
  expect(await objects(file(csv(row(1, { labels: "type = cp|rack=r1" }))))).toEqual([
    {
      apiVersion: "tinkerbell.org/v1alpha1",
      kind: "Hardware",
      metadata: { name: hostname, namespace, labels: { type: "cp", rack: "r1" } },
      spec: {
        bmcRef: { kind: "Machine", name: "bmc-node-1" },
        disks: [{ device: "/dev/sda" }],
        metadata: {
          facility: { facility_code: "onprem", plan_slug: "c2.medium.x86" },
          instance: {
            id: mac,
            hostname,
            allow_pxe: true,
            always_pxe: true,
            operating_system: {},
            ips: [{ ...ip, public: true }],
          },
        },
        interfaces: [
          {
            netboot: { allowPXE: true, allowWorkflow: true },
            dhcp: {
              arch: "x86_64",
              mac,
              hostname,
              uefi: true,
              lease_time: 4294967294,
              name_servers: ["10.20.1.53", "10.20.2.53"],
              vlan_id: "120",
              ip,
            },
          },
        ],
      },
    },
    {
      apiVersion: "bmc.tinkerbell.org/v1alpha1",
      kind: "Machine",
      metadata: { name: "bmc-node-1", namespace },
      spec: {
        connection: {
          host: "10.20.8.1",
          insecureTLS: true,
          authSecretRef: { name: "bmc-node-1-auth", namespace },
          providerOptions: { preferredOrder: ["gofish"] },
        },
      },
    },
    {
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name: "bmc-node-1-auth", namespace, labels: { "clusterctl.cluster.x-k8s.io/move": "true" } },
      type: "kubernetes.io/basic-auth",
      data: { username: btoa("provision"), password: btoa("pass-word-1") },
    },
  ]);
});

test("a row without a BMC is Hardware alone, and bmc_secret stands in for the password", async () => {
  const bare = { bmc_username: "", bmc_password: "" };
  const content = `${CSV_HEADER},bmc_secret\n${row(1, { ...bare, bmc_ip: "", vlan_id: "", labels: "" })},\n${row(2, bare)},shared`;
  const [alone, , machine, ...rest] = await objects(file(content));
  expect(alone.spec).not.toHaveProperty("bmcRef");
  expect(alone.spec.interfaces[0].dhcp).not.toHaveProperty("vlan_id");
  expect(machine.spec.connection.authSecretRef.name).toBe("shared");
  expect(rest).toEqual([]);
  expect(await findings(file(content))).toEqual([]);
});

const eachLine = (change) => CLEAN.replace(/.+/g, change);

test.each([
  ["CRLF, blank lines and no last newline", `\r\n${CLEAN.trimEnd().replaceAll("\n", "\r\n\r\n")}`, null],
  ["another order of columns", eachLine((line) => line.split(",").reverse().join(",")), null],
  ["extra, unnamed and multi-line columns", eachLine((line) => `"a ""b"", c\nd",${line},`), null],
  ["quoted cells", eachLine((line) => `"${line.replaceAll(",", '","')}"`), null],
  ["MACs in capitals", CLEAN.replaceAll(":0a:", ":0A:"), null],
  ["a byte-order mark", `\ufeff${CLEAN}`, /byte-order mark/],
  ["semicolons", `sep=;\n${CLEAN.replaceAll(",", ";")}`, /semicolons/],
  ["Unicode text with tabs", Buffer.from(`\ufeff${CLEAN.replaceAll(",", "\t")}`, "utf16le"), /tabs/],
  [
    "headers as people write them",
    CLEAN.replace("hostname", " Hostname ").replace("ip_address", "IP Address"),
    /headers/,
  ],
  ["headers of a sheet's own", CLEAN.replace(CSV_HEADER, OWN_HEADER), /"iDRAC Password" is read as bmc_password/],
  ["its own headers in lower case", CLEAN.replace(CSV_HEADER, OWN_HEADER.toLowerCase()), /"vlan" is read as vlan_id/],
  ["commas between name servers", CLEAN.replaceAll("10.20.1.53|10.20.2.53", '"10.20.1.53, 10.20.2.53"'), /nameservers/],
  ["a VLAN saved as a decimal", CLEAN.replace(",120\n", ",120.0\n"), null],
  ["titles and comments", `Rack 19" plan,,\n# ${CSV_HEADER}\n${CLEAN}`, /title/],
  ["empty rows", `${CLEAN},,,,,,,,,,,\n , \n`, /empty rows/],
  ["two files joined", csv(row(1)) + csv(row(2)), /repeated header/],
  ["spaces round cells", CLEAN.replace("node-1,", " node-1 ,").replace(",/dev/sda,", ', "/dev/sda" ,'), /spaces/],
  [
    "MACs with dashes and dots",
    CLEAN.replace("02:00:00:20:0a:01", "02-00-00-20-0A-01").replace("02:00:00:20:0a:02", "0200.0020.0a02"),
    /MAC/,
  ],
])("%s gives the same servers", async (_, content, warning) => {
  expect(await errors(file(content))).toEqual([]);
  expect(await objects(file(content))).toEqual(await objects(file(CLEAN)));
  expect(await formatFindings(content)).toMatchObject(
    warning ? [{ severity: "warning", message: expect.stringMatching(warning) }] : [],
  );
});

test("any password arrives as written", async () => {
  const password = fc
    .string({ unit: fc.constantFrom(...'ab ,;"\t#é\n'), minLength: 1 })
    .filter((text) => text.trim() !== "");
  const property = fc.asyncProperty(password, async (text) => {
    const cell = /[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
    const [, , secret] = await objects(file(csv(row(1, { bmc_password: cell }), row(2))));
    expect(Buffer.from(secret.data.password, "base64").toString()).toBe(text);
  });
  await fc.assert(property, { seed: 3, numRuns: 150 });
});

test.each([
  { hostname: "Node-2" },
  { hostname: "#node-2" },
  { hostname: "node-1" },
  { mac: "02:00:00:20:0a" },
  { ip_address: "10.20.0.012" },
  { ip_address: "10.20.0.11" },
  { gateway: "" },
  { netmask: "24" },
  { netmask: "255.0.255.0" },
  { nameservers: "10.20.1.53|" },
  { labels: "a=b|" },
  { labels: "a=b=c" },
  { labels: "a=b c" },
  { disk: "/dev/disk/by-id/x" },
  { bmc_ip: "10.20.8.2:443" },
  { bmc_ip: "10.20.8.1" },
  { bmc_password: "" },
  { vlan_id: "4095" },
  { vlan_id: "0" },
  { vlan_id: "1.200" },
  { nameservers: "#REF!" },
])("%j is an error at its cell", async (change) => {
  const [column] = Object.keys(change);
  const start = row(2, change)
    .split(",", CSV_HEADER.split(",").indexOf(column))
    .map((cell) => `${cell},`)
    .join("").length;
  expect(await errors(file(csv(row(1), row(2, change))))).toMatchObject([
    { line: 3, column: start + 1, message: expect.stringContaining(column) },
  ]);
});

test.each([
  ["an empty file", "\n", 1, /empty/],
  ["no header", `${row(1)}\n`, 1, /header/],
  ["a misspelt column", CLEAN.replace("netmask", "netmsk"), 1, /netmask/],
  ["Latin-1", Buffer.from(csv(row(1, { bmc_password: "é" })), "latin1"), 2, /UTF-8/],
])("%s is an error", async (_, content, line, message) => {
  expect(await errors(file(content))).toMatchObject([{ line, message: expect.stringMatching(message) }]);
});

test("every fault is reported at its row, and no password is shown, wherever it has slipped to", async () => {
  const content = csv(
    row(1, { bmc_password: 'MARKER"1' }),
    row(2, { bmc_password: "MARKER,2" }),
    row(3, { bmc_ip: "MARKER3", bmc_password: "10.20.8.3" }),
    row(4, { mac: "MARKER4", bmc_password: "02:00:00:20:0a:04" }),
    row(5, { bmc_password: '"MARKER5' }),
    row(6, { bmc_password: "MARKER6", disk: "sda" }),
  );
  const found = await errors(file(content));
  expect(found.map(({ line }) => line)).toEqual([2, 3, 4, 5, 6, 7]);
  expect(JSON.stringify(found)).not.toContain("MARKER");
});

test.each([
  ["a name server that is a name", csv(row(1, { nameservers: "dns.example.com" }))],
  ["a password that has become a number", csv(row(1, { bmc_password: "1.23457E+11" }))],
  ["a repeated column", `${CSV_HEADER},disk\n${row(1)},/dev/sdb\n`],
  ["a misspelt optional column", CLEAN.replace("vlan_id", "vlan")],
])("%s is a warning", async (_, content) => {
  expect(await formatFindings(content)).toMatchObject([{ rule: "tinkerbell/csv-doubtful", severity: "warning" }]);
});

test("a file of any name is known by its header, even a damaged one", async () => {
  expect((await check({ "rack-a.csv": CLEAN, "empty.csv": csv() })).counts.documents).toBe(6);
  expect(await errors({ "rack-a.csv": CLEAN.replace("mac", "hw") })).toMatchObject([{ rule: "tinkerbell/csv-header" }]);
});

test.each([
  ["a slip", "netmask", "netmsk", 'Rename "netmsk" to netmask.'],
  ["another name", "ip_address", "ip_addr", 'Rename "ip_addr" to ip_address.'],
  ["an unrelated column", "mac", "rack", "Add the column to the header and to every row."],
])("the fix for a missing column, beside %s", async (_, column, heading, fix) => {
  expect(await errors(file(CLEAN.replace(column, heading)))).toMatchObject([{ fix }]);
});

test("two headings for one column are not guessed between", async () => {
  const content = `${OWN_HEADER},PXE MAC\n${row(1)},02:00:00:20:0b:01\n`;
  expect(await errors(file(content))).toMatchObject([{ message: "the header has no column mac" }]);
});

test("a sheet with its own headers and another name is reported, and not applied", async () => {
  const files = { "inventory.csv": `Rack 4\n${CLEAN.replace(CSV_HEADER, OWN_HEADER)}` };
  const found = await findings(files);
  expect(found).toMatchObject([
    { rule: "tinkerbell/csv-unread", line: 2, message: expect.stringContaining("passwords in clear text") },
  ]);
  expect(JSON.stringify(found)).not.toContain("pass-word");
  expect(await objects(files)).toEqual([]);
});

test("a sheet about something else is passed over", async () => {
  expect(await findings({ "dns.csv": "Host Name,IP Address,Gateway,DNS\na,10.0.0.2,10.0.0.1,10.0.0.53\n" })).toEqual(
    [],
  );
});

test("a row with several faults still shows its host name", async () => {
  const found = await errors(file(csv(row(1, { disk: "sda", netmask: "24" }))));
  expect(found.map(({ excerpt }) => excerpt.text.split(",")[0])).toEqual(["node-1", "node-1"]);
});

test("a BMC's name in place of its address is shown", async () => {
  const [{ message }] = await errors(file(csv(row(1, { bmc_ip: "idrac-1.example.com" }))));
  expect(message).toContain('"idrac-1.example.com" is not an IP address');
});

test("a MAC is unique across targets, and stops both", async () => {
  const targets = ["a", "b"].map((name) => ({ name, paths: [name] }));
  const revision = await check({
    ...settings({ targets }),
    "a/hardware.csv": csv(row(1)),
    "b/hardware.csv": csv(row(2, { mac: "02-00-00-20-0A-01" })),
  });
  for (const { findings } of revision.targets.values()) {
    expect(findings.filter(({ severity }) => severity === "error")).toMatchObject([
      { rule: "tinkerbell/duplicate-mac", related: [{ file: "a/hardware.csv" }] },
    ]);
  }
});

test("Hardware as YAML is checked too", async () => {
  const [hardware] = await objects(file(CLEAN));
  const rules = async (spec) =>
    (await findings({ "a.yaml": { ...hardware, spec: { ...hardware.spec, ...spec } } })).map(({ rule }) => rule).sort();
  expect(await rules({})).toEqual(["tinkerbell/missing-bmc"]);
  expect(await rules({ disks: [] })).toContain("tinkerbell/incomplete-hardware");
  expect(
    await rules({ interfaces: [{ dhcp: { ...hardware.spec.interfaces[0].dhcp, mac: "02:00:00:20:0A:01" } }] }),
  ).toContain("schema/value");
});
