// The types of value that Kubernetes adds to CEL, and what their functions share.

import { EvaluationError } from "@marcbachmann/cel-js";
import type ipaddr from "ipaddr.js";
import type SemVer from "semver/classes/semver.js";
import type { NameCheck } from "../../lib/kube/names.ts";

export type Address = ipaddr.IPv4 | ipaddr.IPv6;
export type Ordered = string | number | bigint | boolean | Date;

/** The API server refuses an object on which a function fails. This tells that from what our library lacks. */
export const FUNCTION_FAILED = "kubernetes_function_failed";

export function fail(message: string): never {
  throw new EvaluationError({ message, code: FUNCTION_FAILED });
}

/** The library tells the types of values by their classes. */
function wrapper<Value>() {
  return class {
    readonly value: Value;
    constructor(value: Value) {
      this.value = value;
    }
  };
}

export const Quantity = wrapper<number>();
export const Version = wrapper<SemVer>();
export const Ip = wrapper<Address>();
export const Cidr = wrapper<[Address, number]>();
export const Url = wrapper<string>();
export const Format = wrapper<NameCheck>();
/** The value of a name such as `sets` in `sets.contains(a, b)`. */
export const Namespace = wrapper<undefined>();

export type Of<Class extends new (value: never) => unknown> = InstanceType<Class>;

export const compare = (a: Ordered, b: Ordered) => Number(a > b) - Number(a < b);
