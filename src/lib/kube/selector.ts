// Evaluates, checks and prints Kubernetes label selectors.

export type Labels = Readonly<Record<string, string>>;

export interface Requirement {
  key: string;
  operator: string;
  values?: readonly string[];
}

export interface LabelSelector {
  matchLabels?: Labels;
  matchExpressions?: readonly Requirement[];
}

/** Returns a selector as one list, in which each of its `matchLabels` is an `In` requirement. */
export function requirementsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector): Requirement[] {
  const equalities = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: "In", values: [value] }));
  return [...equalities, ...matchExpressions];
}

export function satisfies(labels: Labels, { key, operator, values = [] }: Requirement): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  if (operator === "Exists") return value !== undefined;
  if (operator === "DoesNotExist") return value === undefined;
  const isListed = value !== undefined && values.includes(value);
  return operator === "In" ? isListed : !isListed;
}

/** Returns why the API server would refuse a requirement, or undefined if it is valid. */
export function checkRequirement({ operator, values = [] }: Requirement): string | undefined {
  switch (operator) {
    case "In":
    case "NotIn":
      return values.length > 0 ? undefined : `${operator} needs values`;
    case "Exists":
    case "DoesNotExist":
      return values.length > 0 ? `${operator} takes no values` : undefined;
    default:
      return "operator must be In, NotIn, Exists or DoesNotExist";
  }
}

export function formatRequirement({ key, operator, values = [] }: Requirement): string {
  if (operator === "In" && values.length === 1) return `${key}=${values[0]}`;
  return values.length > 0 ? `${key} ${operator} (${values.join(", ")})` : `${key} ${operator}`;
}

/** Tells whether the labels meet all of a selector's requirements. An empty selector selects everything. */
export function selects(selector: LabelSelector, labels: Labels): boolean {
  return requirementsOf(selector).every((requirement) => satisfies(labels, requirement));
}

export function formatSelector(selector: LabelSelector): string {
  return requirementsOf(selector).map(formatRequirement).sort().join(", ");
}
