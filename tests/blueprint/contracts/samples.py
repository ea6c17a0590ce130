"""Small schemas and API descriptions."""

PRISMA = """\
enum State {
  OPEN
  PAID @map("paid")
}

model Cart {
  // ... existing fields
  state State @default(OPEN)
  lines CartLine[]
}
model CartLine {
  id     String  @id @default(cuid())
  cartId String  @map("cart_id") // one of {carts}
  label  String? @db.VarChar(40)
  size   Size?
  cart   Cart    @relation(fields: [cartId], references: [id], onDelete: Cascade)

  @@index([cartId, label(sort: Desc)])
  @@map("cart_lines")
}
"""

OPENAPI = """\
openapi: 3.0.3
info: {title: Shop, version: "1"}
paths:
  /carts/{id}:
    parameters: [{$ref: "#/components/parameters/Id"}]
    put:
      description: Replaces what GET /elsewhere gave.
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Cart"}}}}
      responses:
        200: {description: Saved, content: {application/json: {schema: {$ref: "other.yaml#/Saved"}}}}
components:
  parameters:
    Id: {name: id, in: path, required: true, schema: {type: integer}}
  schemas:
    Cart:
      type: object
      required: [note]
      properties:
        note: {type: string, nullable: true, default: 5}
        size: {type: integer, minimum: 0, exclusiveMinimum: true, default: 0}
        gift: {type: string, enum: [yes, no], default: no}
        parts: {type: array, items: {$ref: "#/components/schemas/Cart"}}
    Big cart: {allOf: [{$ref: "#/components/schemas/Cart"}], required: [weight]}
"""

SWAGGER = """\
swagger: "2.0"
info: {title: Shop, version: "1"}
paths:
  /carts/{id}:
    parameters: [{name: id, in: path, required: true, type: integer}]
    put:
      parameters: [{name: cart, in: body, schema: {$ref: "#/definitions/Cart"}}]
      responses: {200: {description: Saved, schema: {type: file}}}
definitions:
  Cart: {properties: {note: {type: string, nullable: true}}}
"""
