// Who is signed in. The secret and the chosen collection last as long as the browser tab.

export const session = {
  get secret() {
    return sessionStorage.getItem("mien.key") ?? "";
  },
  set secret(secret) {
    sessionStorage.setItem("mien.key", secret);
  },
  get collection() {
    return this.key.collection ?? sessionStorage.getItem("mien.collection") ?? "default";
  },
  set collection(name) {
    sessionStorage.setItem("mien.collection", name);
  },

  /** The reply of /keys/self. */
  key: null,
  may(scope) {
    return this.key.scopes.includes("admin") || this.key.scopes.includes(scope);
  },
  /** Keys, models, events and the audit log need an administrator of every collection. */
  get managesServer() {
    return this.may("admin") && this.key.collection === null;
  },

  /** Forget everything, and show the sign-in page with `reason`. */
  end(reason = "") {
    sessionStorage.clear();
    sessionStorage.setItem("mien.ended", reason);
    this.key = null;
    location.reload();
  },
  get endedBecause() {
    return sessionStorage.getItem("mien.ended") ?? "";
  },
};
