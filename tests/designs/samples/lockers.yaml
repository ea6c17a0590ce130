openapi: 3.1.0
info:
  title: Parcel lockers
  description: 宅配ロッカー
paths:
  /lockers/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: integer}}
    get:
      tags: [Lockers]
      summary: Show a locker
      responses: &shown
        "200":
          description: The locker

    # Only for staff.
    delete:
      summary: Retire a locker
      responses: *shown
  /parcels:
    post:
      requestBody:
        $ref: "https://example.com/parcel.yaml"
components:
  schemas:
    Locker:
      type: object
      properties:
        size: {type: string}
