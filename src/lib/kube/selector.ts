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

export function requirementsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector): Requirement[] {
  const equalities = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: "In", values: [value] }));
  return [...equalities, ...matchExpressions];
}

export function satisfies(labels: Labels, { key, operator, values = [] }: Requirement): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  if (operator === "Exists" || operator === "DoesNotExist") return (value !== undefined) === (operator === "Exists");
  return (value !== undefined && values.includes(value)) === (operator === "In");
}

/** What the API server would have against a requirement. */
export function checkRequirement({ operator, values = [] }: Requirement): string | undefined {
  if (operator === "In" || operator === "NotIn") return values.length > 0 ? undefined : `${operator} needs values`;
  if (operator !== "Exists" && operator !== "DoesNotExist") return "operator must be In, NotIn, Exists or DoesNotExist";
  return values.length > 0 ? `${operator} takes no values` : undefined;
}

export function formatRequirement({ key, operator, values = [] }: Requirement): string {
  if (operator === "In" && values.length === 1) return `${key}=${values[0]}`;
  return values.length > 0 ? `${key} ${operator} (${values.join(", ")})` : `${key} ${operator}`;
}

export function selects(selector: LabelSelector, labels: Labels): boolean {
  return requirementsOf(selector).every((requirement) => satisfies(labels, requirement));
}

export function formatSelector(selector: LabelSelector): string {
  return requirementsOf(selector).map(formatRequirement).sort().join(", ");
}
