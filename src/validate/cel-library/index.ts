// Gives a CEL environment the types and functions that the API server's has.

import { isDeepStrictEqual } from "node:util";
import type { Environment } from "@marcbachmann/cel-js";
import { ADDRESSES, URLS } from "./addresses.ts";
import { QUANTITIES, VERSIONS } from "./amounts.ts";
import { LISTS, textFunctions } from "./collections.ts";
import { FORMAT_FUNCTIONS } from "./named-formats.ts";
import { Cidr, Format, Ip, Namespace, type Of, Quantity, Url, Version } from "./values.ts";

export function addKubernetesLibrary(environment: Environment): Environment {
  for (const [name, type] of Object.entries({ Quantity, Semver: Version, Ip, Cidr, Url, Format, Namespace })) {
    environment.registerType(name, type);
  }
  for (const name of ["sets", "ip", "format"])
    environment.registerConstant(name, "Namespace", new Namespace(undefined));
  for (const type of ["Quantity", "Ip", "Cidr", "Url"])
    environment.registerOperator(`${type} == ${type}`, isDeepStrictEqual);
  environment.registerOperator(
    "Semver == Semver",
    (a: Of<typeof Version>, b: Of<typeof Version>) => a.value.compare(b.value) === 0,
  );
  const functions = {
    ...LISTS,
    ...textFunctions(),
    ...QUANTITIES,
    ...VERSIONS,
    ...ADDRESSES,
    ...URLS,
    ...FORMAT_FUNCTIONS,
  };
  for (const [signature, handler] of Object.entries(functions)) environment.registerFunction(signature, handler);
  return environment;
}
