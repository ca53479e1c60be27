// The formats that Kubernetes offers a CEL rule, as in `format.dns1123Label().validate(self)`.

import { Optional } from "@marcbachmann/cel-js";
import {
  checkDns1035Label,
  checkDnsLabel,
  checkDnsSubdomain,
  checkLabelKey,
  checkLabelValue,
  type NameCheck,
} from "../../lib/kube/names.ts";
import { FORMATS } from "../formats.ts";
import { Format, type Of } from "./values.ts";

const asPrefix = (check: NameCheck) => (name: string) => check(name.replace(/.-$/, "a"));
const asInSchema = (name: string) => (text: string) =>
  FORMATS[name]?.validate(text) ? undefined : `must be ${FORMATS[name]?.expected}`;

const NAMED_FORMATS = new Map<string, NameCheck>(
  Object.entries({
    dns1123Label: checkDnsLabel,
    dns1123Subdomain: checkDnsSubdomain,
    dns1035Label: checkDns1035Label,
    qualifiedName: checkLabelKey,
    labelValue: checkLabelValue,
    dns1123LabelPrefix: asPrefix(checkDnsLabel),
    dns1123SubdomainPrefix: asPrefix(checkDnsSubdomain),
    dns1035LabelPrefix: asPrefix(checkDns1035Label),
    uri: asInSchema("uri"),
    uuid: asInSchema("uuid"),
    byte: asInSchema("byte"),
    date: asInSchema("date"),
    datetime: asInSchema("date-time"),
  }),
);

const optionalOf = (value: unknown) => (value === undefined ? Optional.none() : Optional.of(value));

export const FORMAT_FUNCTIONS = {
  ...Object.fromEntries(
    [...NAMED_FORMATS].map(([name, check]) => [`Namespace.${name}(): Format`, () => new Format(check)]),
  ),
  "Namespace.named(string): optional<dyn>": (_: unknown, name: string) => {
    const check = NAMED_FORMATS.get(name);
    return optionalOf(check && new Format(check));
  },
  "Format.validate(string): optional<dyn>": ({ value: check }: Of<typeof Format>, text: string) => {
    const fault = check(text);
    return optionalOf(fault && [fault]);
  },
};
