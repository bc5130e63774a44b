# A page of orders for the benchmarks, by Rails.
require "logger"
require "rails"
require "action_controller/railtie"

class Service < Rails::Application
  config.secret_key_base = "only for a benchmark"
  config.eager_load = config.cache_classes = true
  config.logger = Logger.new(nil)
  routes.append { root "orders#index" }
end
Service.initialize!

class OrdersController < ActionController::Base
  ORDERS = (0...30).map { |i| { id: i, sku: "A#{i * 7919 % 1000}", price: i * 1.25 } }

  def index
    rows = ORDERS.map do |order|
      cells = [order[:id], order[:sku].downcase, helpers.number_to_currency(order[:price])]
      helpers.tag.tr(helpers.safe_join(cells.map { |cell| helpers.tag.td(cell) }))
    end
    render html: helpers.tag.table(helpers.safe_join(rows))
  end
end

run Service
