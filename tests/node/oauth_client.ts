// The official TypeScript client, given only the server's address.
// Reads one call a line, and answers {"answer": …}, after {"open": …} if a person must first sign in.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";

const listener = createServer((_request, response) => response.end("Connected."));
await once(listener.listen(0, "127.0.0.1"), "listening");
const redirectUrl = `http://127.0.0.1:${listener.address().port}/callback`;

const state = randomUUID();
const kept = {};
const authProvider = {
  redirectUrl,
  clientMetadata: {
    client_name: "TypeScript client",
    redirect_uris: [redirectUrl],
    grant_types: ["authorization_code", "refresh_token"],
    token_endpoint_auth_method: "none",
  },
  state: () => state,
  clientInformation: () => kept.client,
  saveClientInformation: (client) => void (kept.client = client),
  tokens: () => kept.tokens,
  saveTokens: (tokens) => void (kept.tokens = tokens),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
  discoveryState: () => kept.discovery,
  saveDiscoveryState: (discovery) => void (kept.discovery = discovery),
  invalidateCredentials: (what) => void delete kept[what],
  redirectToAuthorization: (url) => console.log(JSON.stringify({ open: url })),
};

async function call(request) {
  const transport = new StreamableHTTPClientTransport(new URL(process.argv[2]), { authProvider });
  const client = new Client({ name: "TypeScript client", version: "1" });
  try {
    await client.connect(transport);
    return await client.callTool(request);
  } catch (error) {
    if (!(error instanceof UnauthorizedError)) throw error;
    const [callback] = await once(listener, "request");
    const { searchParams } = new URL(callback.url, redirectUrl);
    if (searchParams.get("state") !== state) throw new Error("The state did not come back.");
    await transport.finishAuth(searchParams);
    return await call(request);
  } finally {
    await client.close();
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify({ answer: (await call(JSON.parse(line))).structuredContent }));
}
