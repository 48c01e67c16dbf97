// Reads a token without checking it. That only words a page: the server decides.

/**
 * What a minted token claims. Any other claims nothing.
 * @param {string | null | undefined} token @returns {{role?: string, scenes?: string[]}}
 */
export function claimsOf(token) {
  try {
    const claims = token?.split(".")[1] ?? "";
    return { ...JSON.parse(atob(claims.replaceAll("-", "+").replaceAll("_", "/"))) };
  } catch {
    return {};
  }
}
