// Checks the small languages inside Cluster API's objects: Go templates, and the flags of a kubelet.

import { describe, expect, test } from "vitest";
import { fillFields, parseTemplate } from "../../src/providers/cluster-api/go-template.ts";
import { flagFaults } from "../../src/providers/cluster-api/kubelet-flags.ts";
import { PATCH_FUNCTIONS } from "../../src/providers/cluster-api/patch-names.ts";

describe("a Go template", () => {
  test.each([
    ["plain } text }}", []],
    ['{{- .a.b | default "}}" -}}', ["a.b"]],
    ["{{/* {{ end }} */}}{{- /* two\nlines */ -}}", []],
    ["{{ if .a }}x{{ else if not .b }}y{{ else }}{{ .c }}{{ end }}", ["a", "b", "c"]],
    ["{{ range $i, $x := .a }}{{ .own }}{{ $.b }}{{ $x.c }}{{ break }}{{ else }}{{ .d }}{{ end }}", ["a", "b", "d"]],
    ["{{ with .a }}{{ .own }}{{ else with .b }}{{ .own }}{{ end }}", ["a", "b"]],
    ["{{ $x := list }}{{ $x = push $x (dict `a` -1.5e3 'b' 0x1F).a }}", []],
    ['{{ define "t" }}{{ .own }}{{ end }}{{ template "t" .a }}', ["a"]],
  ])("%j parses, and reads %j", (text, fields) => {
    expect(parseTemplate(text, PATCH_FUNCTIONS)).toEqual({ fault: undefined, fields });
  });

  test.each([
    ["{{ .a }", "is not closed"],
    ["{{ }}", "a value is missing"],
    ["{{ .a | toYaml }}", "no function toYaml"],
    ["{{ now }}", "no function now"],
    ["{{ .pod-cidr }}", "cannot follow .pod"],
    ['{{ "a }}', "quoted text"],
    ["{{ if .a }}", "has no {{ end }}"],
    ["{{ end }}", "unexpected {{ end }}"],
    ["{{ if .a }}{{ else }}{{ else }}{{ end }}", "unexpected {{ else }}"],
    ["{{ if .a }}{{ $x := 1 }}{{ end }}{{ $x }}", "$x is not declared"],
    ["{{ (len .a }}", "( is not closed"],
    ["{{ .a) }}", "unexpected )"],
    ['{{ .a | "b" }}', "must lead to a function"],
    ["{{ continue }}", "outside a range"],
    ["{{/* a */ }}", "a comment must end"],
  ])("%j is refused: %s", (text, fault) => {
    expect(parseTemplate(text, PATCH_FUNCTIONS).fault).toContain(fault);
  });

  test("only plain fields with a known value are filled in", () => {
    const filled = fillFields("a {{- .x -}} b {{.x}} {{ .y }} {{ .x | upper }}", (field) => ({ x: "1" })[field]);
    expect(filled).toBe("a1b 1 {{ .y }} {{ .x | upper }}");
  });
});

test.each([
  ["node-labels", "tier=web,node.kubernetes.io/pool=a,", "fine"],
  ["node-labels", "example.com/id={{ ds.meta_data['id'] }},zone=${ZONE}", "fine"],
  ["node-labels", "NODE_LABELS", "fine"],
  ["node-labels", "tier=web,node-role.kubernetes.io/worker=", "fatal"],
  ["node-labels", "tier", "fatal"],
  ["node-labels", "tier=a/b", "fatal"],
  ["kube-reserved", "cpu=250m,memory=1Gi,pid=1000", "fine"],
  ["kube-reserved", "memory=1GB", "fatal"],
  ["kube-reserved", "memory=-1Gi", "fatal"],
  ["kube-reserved", "memory=512", "slip"],
  ["kube-reserved", "cpu=250", "slip"],
  ["eviction-hard", "nodefs.available<0%,nodefs.inodesFree<1000,memory.available<100Mi", "fine"],
  ["eviction-hard", "", "fine"],
  ["eviction-hard", "pid.available<1000", "fine"],
  ["eviction-hard", "nodefs.available<1.2.5%", "fatal"],
  ["eviction-hard", "memory.available=100Mi", "fatal"],
  ["eviction-hard", "nodefs.available<110%", "fatal"],
  ["eviction-soft", "memory.available<100m", "slip"],
  ["eviction-soft-grace-period", "memory.available=90", "fatal"],
  ["runtime-request-timeout", "15m", "fine"],
  ["node-status-update-frequency", "10", "fatal"],
  ["container-log-max-size", "10m", "slip"],
  ["container-log-max-size", "-1", "fine"],
  ["max-pods", "1k", "fatal"],
  ["cloud-provider", "external", "fine"],
])("the kubelet's flag %s=%s is %s", (flag, value, verdict) => {
  const verdicts = flagFaults(flag, value).map(({ isFatal }) => (isFatal ? "fatal" : "slip"));
  expect(verdicts.join() || "fine").toBe(verdict);
});
