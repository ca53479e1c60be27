// The addresses of remote resources.

import { expect, test } from "vitest";
import { parseGitAddress } from "../../src/model/git-address.ts";
import { showableUrl } from "../../src/model/remote.ts";

test.each([
  ["https://example.com/org/repo//a/b?ref=v1", "https://example.com/org/repo", "a/b", "v1"],
  ["https://example.com/org/repo/a/b/?version=v1&timeout=9", "https://example.com/org/repo", "a/b", "v1"],
  ["git::https://example.com/group/sub/repo.git/a", "https://example.com/group/sub/repo.git", "a", undefined],
  ["https://example.com/org/project/_git/repo/a", "https://example.com/org/project/_git/repo", "a", undefined],
  ["github.com/org/repo?ref=main", "https://github.com/org/repo", ".", "main"],
  ["git@example.com:org/repo.git//a", "git@example.com:org/repo.git", "a", undefined],
  ["ssh://git@example.com:2222/org/repo//a", "ssh://git@example.com:2222/org/repo", "a", undefined],
])("%s is split as kustomize does", (url, repository, folder, ref) => {
  expect(parseGitAddress(url)).toMatchObject({ repository, folder, ref });
});

test.each([
  "file:///srv/repo//a",
  "ext::sh//a?ref=v1",
  "ssh://-oOption/org/repo",
  "https://example.com/org/repo//../a",
  "https://example.com/a.yaml",
])("%s is no repository to fetch", (url) => {
  expect(parseGitAddress(url)).toBeUndefined();
});

test.each([
  ["https://me:s3cret@example.com/a@v1/b.yaml?token=s3cret", "https://example.com/a@v1/b.yaml"],
  ["git::https://s3c@ret@example.com/org/repo//a?ref=v1&key=s3cret", "git::https://example.com/org/repo//a?ref=v1"],
  ["oci://me:s3cret@example.com/charts", "oci://example.com/charts"],
  ["https://me:s3/cret@example.com/a.yaml", "https://example.com/a.yaml"],
  ["https://example.com:8443/a@v1/b.yaml", "https://example.com:8443/a@v1/b.yaml"],
  ["me:s3cret@example.com/charts", "example.com/charts"],
])("%s is shown without its credentials", (url, shown) => {
  expect(showableUrl(url)).toBe(shown);
});
